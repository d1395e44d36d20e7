"""A model as ONNX, from raw I/Q windows to each device's probability and strangeness."""

import contextlib
import io
import json
import logging
import warnings
from dataclasses import asdict

import torch
from torch import Tensor, nn

from rffbench.bench.errors import InputError
from rffbench.bench.models.model import Model
from rffbench.methods.training.network import NetworkClassifier


class _Graph(nn.Module):
    def __init__(self, model: Model, classifier: NetworkClassifier) -> None:
        super().__init__()
        self.classifier, self.network = classifier, classifier.network
        self.exemplars = nn.Buffer(torch.tensor(model.gate.exemplars))
        self.unit = model.gate.scale * max(model.threshold, 1e-9)

    def forward(self, iq: Tensor) -> tuple[Tensor, Tensor]:
        power = 2 * iq.square().mean(dim=tuple(range(1, iq.ndim)), keepdim=True)
        windows = torch.view_as_complex(iq / power.clamp(min=1e-30).sqrt())
        probabilities, features = self.classifier.combined(windows, self.network)
        closeness = torch.einsum("nf,dwf->ndw", features, self.exemplars).amax(dim=2)
        distances = (2 - 2 * closeness).clamp(min=0).sqrt()  # both have unit length
        return probabilities, distances / self.unit


def to_onnx(model: Model) -> bytes:
    if not isinstance(model.classifier, NetworkClassifier):
        raise InputError(
            "only a network on raw windows can be exported, and this model is none; "
            "`bench fit --method augmented` makes one"
        )
    try:
        import onnxscript  # noqa: F401
    except ImportError:
        raise InputError(
            'export needs more packages: in the clone, pip install ".[onnx]"'
        ) from None

    example = torch.ones(2, *model.preprocessing.shape, 2)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            program = torch.onnx.export(
                _Graph(model, model.classifier).eval(),
                (example,),
                input_names=["iq"],
                output_names=["probabilities", "strangeness"],
                dynamic_shapes=[{0: "windows"}],
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().splitlines()[0][:200]
        raise InputError(f"its backbone has no form in ONNX ({cause})") from error
    assert program
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with the user's paths
    program.model.metadata_props["devices"] = json.dumps(model.devices)
    program.model.metadata_props["preprocessing"] = json.dumps(asdict(model.preprocessing))
    content: bytes = program.model_proto.SerializeToString()
    return content
