"""Everything that decides a trial's result, as plain data."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from rffbench.bench.trials.references import resolve_reference
from rffbench.bench.trials.scenario import Scenario
from rffbench.datasets.split import SplitRule

# Above any seed that can be asked for, so that no reported score comes from a seed that tuned.
FIRST_TUNING_SEED = 3_000_000_000


@dataclass(frozen=True)
class Component:
    """A dataset, method or backbone, with every one of its settings."""

    name: str
    reference: str  # "module:Class" or "/path/file.py:Class"
    settings: dict[str, Any]

    @property
    def module(self) -> str:
        return self.reference.rpartition(":")[0]

    def build(self) -> Any:
        return resolve_reference(self.reference)(**self.settings)


@dataclass(frozen=True, kw_only=True)
class Hardware:
    """How the arithmetic is done. It changes a result's last bits, so it is part of the spec."""

    precision: Literal["float32", "bfloat16"] = field(
        default="float32", metadata={"help": "bfloat16 by default where the device has it natively"}
    )
    threads: int = field(default=1, metadata={"help": "Of each worker", "ge": 1, "le": 256})


@dataclass(frozen=True, kw_only=True)
class Cell:
    """One entry of a leaderboard. Counts are captures a device, and None is all of them."""

    dataset: Component
    where: dict[str, list[str]]  # column -> the values to keep
    rule: SplitRule
    method: Component
    backbone: Component | None
    labels: int | None
    unlabeled: int | None
    scored: int | None  # on the validation side, and on the test side
    budget: int | None  # windows; None is the paper's schedule
    device: str  # its type: "cpu", "cuda" or "mps"
    hardware: Hardware
    data: str  # a digest of the files' content
    code: str  # a digest of the source that its trials run
    unknown: int = 0  # devices that are held out as strangers
    scenario: Scenario = field(default_factory=Scenario)

    @classmethod
    def from_json(cls, spec: dict[str, Any]) -> "Cell":
        """The reverse of `asdict`. It imports none of the classes that the spec names."""
        values = {each.name: spec[each.name] for each in fields(cls) if each.name in spec}
        values |= {k: spec[k] and Component(**spec[k]) for k in ("dataset", "method", "backbone")}
        values["rule"] = SplitRule(**spec["rule"] | {"test_on": tuple(spec["rule"]["test_on"])})
        values["hardware"] = Hardware(**spec["hardware"])
        values["scenario"] = Scenario(**spec.get("scenario", {}))
        return cls(**values)

    @property
    def key(self) -> str:
        """The same for the same data under another path, and for nothing else."""
        identity = asdict(self)
        del identity["dataset"]["name"]
        for place in ("path", "cache"):
            identity["dataset"]["settings"].pop(place, None)
        return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:24]

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting, under the key that `--set` takes."""
        groups = {"dataset": self.dataset.settings, self.method.name: self.method.settings}
        groups["backbone"] = self.backbone.settings if self.backbone else {}
        groups |= {"scenario": asdict(self.scenario), "hardware": asdict(self.hardware)}
        settings = {
            f"{group}.{k}": v for group, values in groups.items() for k, v in values.items()
        }
        settings.pop("dataset.cache", None)  # it is the store's, and changes no result
        return settings


@dataclass(frozen=True)
class Trial:
    cell: Cell
    seed: int
    # Where it keeps its state while it trains, if that folder exists. It changes no result.
    checkpoint: Path | None = field(default=None, kw_only=True, compare=False)

    @property
    def key(self) -> str:
        """Names its checkpoint."""
        return f"{self.cell.key}-{self.seed}"

    @property
    def tunes(self) -> bool:
        """Such a trial never touches its test side."""
        return self.seed >= FIRST_TUNING_SEED
