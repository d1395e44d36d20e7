"""What to run: the options of `bench run`, or a TOML file that says the same."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from rffbench.sweeps.space import Sampler, Space

MOST_SEEDS = 1000
MOST_TRIALS = 10_000


def _each(value: object) -> list[object]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _listed(value: object) -> list[object]:
    """One value, several, or several with commas between."""
    if isinstance(value, Mapping) or any(isinstance(each, bool) for each in _each(value)):
        raise ValueError("should be a name or a number, or a list of them")
    parts = [part for v in _each(value) for part in (v.split(",") if isinstance(v, str) else [v])]
    return [part.strip() if isinstance(part, str) else part for part in parts if part != ""]


def _dotted(value: object) -> object:
    """TOML reads an unquoted `proposal.tau` as a table inside a table."""
    if not isinstance(value, Mapping):
        return value
    flat: dict[str, object] = {}
    for key, inner in value.items():
        nested = isinstance(inner, Mapping) and inner and "." not in key
        flat |= {f"{key}.{name}": v for name, v in inner.items()} if nested else {key: inner}
    return flat


def _conditions(value: object) -> dict[str, list[str]]:
    """A mapping from columns to values, or `COLUMN=V,…` texts, in which a column may come twice."""
    if isinstance(value, Mapping):
        return {column: list(map(str, _each(values))) for column, values in value.items()}
    conditions: dict[str, list[str]] = {}
    for text in _each(value):
        column, _, values = str(text).partition("=")
        if not _listed(values):
            raise ValueError("should be COLUMN=VALUE,…")
        conditions.setdefault(column.strip(), []).extend(map(str, _listed(values)))
    return conditions


def _pair(value: object) -> object:
    if isinstance(value, str) and value.count("+") != 1:
        raise ValueError("should be LABELS+UNLABELED, such as 10+100")
    return [part.strip() for part in value.split("+")] if isinstance(value, str) else value


def _no_truth_value(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


T = TypeVar("T")
Number = Annotated[T, BeforeValidator(_no_truth_value)]
Labels = Annotated[int, Field(ge=1)] | Literal["all"]
Unlabeled = Annotated[int, Field(ge=0)] | Literal["all", "rest"]
Pair = tuple[Labels | None, Unlabeled | None]  # None leaves the choice to the dataset
Several = Annotated[list[T], BeforeValidator(_listed), Field(min_length=1)]
Conditions = Annotated[
    dict[str, Annotated[list[str], Field(min_length=1)]], BeforeValidator(_conditions)
]


class _Strict(BaseModel):
    """A key may be spelt as its option is, `split-by`, or as in Python, `split_by`."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        alias_generator=lambda name: name.replace("_", "-"),
        validate_by_name=True,
    )


class Cells(_Strict):
    """Lists span the cells. None leaves the choice to the dataset and the budget."""

    dataset: str = Field("pa-awgn", min_length=1)
    method: Several[str] | None = None
    backbone: Several[str] | None = None
    labels: Several[Labels] | None = None
    unlabeled: Several[Unlabeled] | None = None
    counts: Several[Annotated[Pair, BeforeValidator(_pair)]] | None = None  # in place of those two
    split_by: str | None = None
    test_on: Annotated[Conditions, Field(max_length=1)] = {}
    where: Conditions = {}
    set: Annotated[dict[str, Any], BeforeValidator(_dotted)] = {}

    @model_validator(mode="after")
    def _counted_once(self) -> Self:
        if self.counts and (self.labels or self.unlabeled):
            raise ValueError("counts replaces labels and unlabeled: give it, or them")
        return self

    @property
    def pairs(self) -> list[Pair]:
        unstated = [None]
        return self.counts or list(product(self.labels or unstated, self.unlabeled or unstated))

    def overridden_by(self, other: "Cells") -> Self:
        """Whatever `other` states wins. Settings merge by key, and conditions by column."""
        stated = {name: getattr(other, name) for name in other.model_fields_set}
        if "split_by" in stated or "test_on" in stated:  # two ways to say one thing
            stated |= {"split_by": other.split_by, "test_on": other.test_on}
        if other.counts:
            stated |= {"labels": None, "unlabeled": None}
        elif self.counts and (other.labels or other.unlabeled):
            stated |= {"labels": None, "unlabeled": None, "counts": self._completed(other.pairs)}
        # A `train.lr` there also wins over a `proposal.lr` here.
        kept = {
            key: value
            for key, value in self.set.items()
            if f"train.{key.partition('.')[2]}" not in other.set
        }
        merged = {"set": kept | other.set, "where": self.where | other.where}
        return self.model_copy(update=stated | merged)

    def _completed(self, pairs: list[Pair]) -> list[Pair]:
        """A pair that lacks a count stands for those here that share its other one."""

        def like(wanted: Pair) -> list[Pair]:
            return [p for p in self.pairs if wanted in (p, (p[0], None), (None, p[1]))]

        return [pair for wanted in pairs for pair in like(wanted) or [wanted]]


class Row(Cells):
    """A named line of a table, which differs from its experiment in what it states."""

    name: str = Field(min_length=1)
    batch: Number[int] | None = Field(None, ge=1, le=2**20)  # of windows, where sizes are measured


class Published(_Strict):
    """A paper's figures for one line of a table, at any count that is left out here."""

    name: str
    labels: int | Literal["all"] | None = None
    unlabeled: int | Literal["all"] | None = None
    accuracy: float | None = None
    std: float | None = None
    error: float | None = None  # a ± that the paper does not explain
    max: float | None = None
    parameters: float | None = None
    flops: float | None = None


class Experiment(Cells):
    summary: str = ""
    measure: Literal["accuracy", "size"] = "accuracy"
    seeds: Number[int] = Field(3, ge=1, le=MOST_SEEDS)
    first_seed: Number[int] = Field(0, ge=0, le=2**31)
    budget: Number[int | str] = "quick"
    score: Literal["test", "validation"] = "test"
    unknown: Number[int] = Field(0, ge=0)  # devices that are held out as strangers
    failures: bool = False  # show how many trials diverged or scored under twice chance
    trials: Number[Annotated[int, Field(ge=1, le=MOST_TRIALS)] | Literal["all"]] = 1
    sampler: Sampler = "tpe"
    tuning_seeds: Number[int] = Field(3, ge=1, le=MOST_SEEDS)
    prune: bool = True
    space: Annotated[Space, BeforeValidator(_dotted)] = {}
    # One setting of the dataset or the scenario, whose values go across the table.
    across: Annotated[
        dict[Annotated[str, Field(pattern=r"^(dataset|scenario)\.")], Several[float]],
        BeforeValidator(_dotted),
        Field(max_length=1),
    ] = {}
    rows: list[Row] = []
    published: list[Published] = []
    source: str = ""  # of the published figures

    @field_validator("rows")
    @classmethod
    def _named_once(cls, rows: list[Row]) -> list[Row]:
        for name, count in Counter(row.name for row in rows).items():
            if count > 1:
                raise ValueError(f"two rows are named {name!r}")
        return rows

    @property
    def seed_ids(self) -> range:
        return range(self.first_seed, self.first_seed + self.seeds)

    @property
    def tunes(self) -> bool:
        return self.trials != 1

    def full_rows(self) -> list[Row]:
        """Each row with what it inherits, at each value of `across`. A sole one has no name."""
        shared = {name: getattr(self, name) for name in Cells.model_fields}
        base = Row.model_construct(name="").model_copy(update=shared)
        # Another dataset has other columns.
        no_columns = base.model_copy(update={"split_by": None, "test_on": {}, "where": {}})
        rows = [
            (no_columns if "dataset" in row.model_fields_set else base).overridden_by(row)
            for row in self.rows
        ] or [base]
        spans = [{k: v} for k, values in self.across.items() for v in values if k not in self.set]
        return [
            row.model_copy(update={"set": row.set | each}) for each in spans or [{}] for row in rows
        ]

    def published_for(
        self, name: str, labels: int | None = None, unlabeled: int | None = None
    ) -> dict[str, Any]:
        """Its figures and their source, each under `published_…`. A count of None is all."""
        for entry in self.published:
            pairs = ((entry.labels, labels), (entry.unlabeled, unlabeled))
            if entry.name == name and all(
                stated in (None, "all" if count is None else count) for stated, count in pairs
            ):
                figures = entry.model_dump(exclude={"name", "labels", "unlabeled"})
                return {f"published_{k}": v for k, v in (figures | {"source": self.source}).items()}
        return {}
