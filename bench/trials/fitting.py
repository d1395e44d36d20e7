"""Call a cell's method on its training data, and turn whatever goes wrong into a result."""

import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import wraps

from rffbench.bench.trials import environment
from rffbench.bench.trials.code import code_digest, source_digests
from rffbench.bench.trials.result import Outcome, Result
from rffbench.bench.trials.spec import Trial
from rffbench.datasets.types import TrainingData
from rffbench.methods.method import Context, Fit, Method, Unsuited

Progress = Callable[[float], object]
Job = Callable[..., Result]  # of a trial, a device and its progress, as `run_trial` is


def job[T: Trial](work: Callable[[T, str, Progress], Result]) -> Job:
    """A trial that raises is a result too."""

    @wraps(work)
    def guarded(trial: T, device: str = "cpu", progress: Progress = lambda _share: None) -> Result:
        started = time.time()
        try:
            result = work(trial, device, progress)
        except Unsuited as reason:
            result = Result(outcome="skipped", reason=str(reason))
        except Exception:
            return Result(outcome="crashed", started=started, error=traceback.format_exc())
        return replace(result, started=started, environment=environment.describe(device))

    return guarded


def fit_method(
    trial: Trial, data: TrainingData, device: str, progress: Progress
) -> tuple[Fit, Result]:
    """With a result that has all but the scores."""
    cell = trial.cell
    method: Method = cell.method.build()
    backbone = cell.backbone.build() if cell.backbone else None
    if code_digest(cell.dataset, cell.method, cell.backbone) != cell.code:
        raise RuntimeError("the code was edited after this run began")
    sources = source_digests(cell.dataset, cell.method, cell.backbone)

    environment.prepare(trial, device)
    context = Context(
        seed=trial.seed,
        budget=cell.budget,
        backbone=backbone,
        device=device,
        precision=cell.hardware.precision,
        progress=progress,
        checkpoints=iter([trial.checkpoint] if trial.checkpoint else []),
    )
    began, clock = time.time(), time.perf_counter()
    fit = method.fit(data, context)
    metrics = {"seconds": time.perf_counter() - clock + fit.earlier_seconds}
    metrics |= {"windows": fit.windows, "forward_windows": fit.forward_windows}
    metrics |= {"engaged": float(fit.engaged)} if method.uses_unlabeled else {}
    outcome: Outcome = "finished" if fit.classifier else "diverged"
    return fit, Result(
        outcome=outcome, training_began=began, metrics=metrics, curves=fit.curves, sources=sources
    )
