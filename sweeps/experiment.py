"""What to run: the options of `bench run`, or a TOML file that says the same."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

MOST_SEEDS = 1000


def _listed(value: object) -> list[object]:
    """One value, several, or several with commas between."""
    values = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    parts = [part for v in values for part in (v.split(",") if isinstance(v, str) else [v])]
    return [part.strip() if isinstance(part, str) else part for part in parts if part != ""]


def _dotted(value: object) -> object:
    """TOML reads an unquoted `proposal.tau` as a table inside a table."""
    if not isinstance(value, Mapping):
        return value
    flat: dict[str, object] = {}
    for key, inner in value.items():
        nested = isinstance(inner, Mapping)
        flat |= {f"{key}.{name}": v for name, v in inner.items()} if nested else {key: inner}
    return flat


def _conditions(value: object) -> object:
    """`COLUMN=V,…` texts, as a mapping. A column that is named twice has the values of both."""
    if not isinstance(value, str | list | tuple):
        return value
    conditions: dict[str, list[str]] = {}
    for text in [value] if isinstance(value, str) else value:
        column, equals, values = str(text).partition("=")
        if not equals:
            raise ValueError("should be COLUMN=VALUE,…")
        conditions.setdefault(column.strip(), []).append(values)
    return conditions


T = TypeVar("T")
Several = Annotated[list[T], BeforeValidator(_listed), Field(min_length=1)]
Conditions = Annotated[dict[str, Several[str]], BeforeValidator(_conditions)]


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
    labels: Several[Annotated[int, Field(ge=1)] | Literal["all"]] | None = None
    unlabeled: Several[Annotated[int, Field(ge=0)] | Literal["all", "rest"]] | None = None
    split_by: str | None = None
    test_on: Annotated[Conditions, Field(max_length=1)] = {}
    where: Conditions = {}
    set: Annotated[dict[str, Any], BeforeValidator(_dotted)] = {}


class Row(Cells):
    """A named line of a table, which differs from its experiment in what it states."""

    name: str = Field(min_length=1)
    batch: int = Field(1, ge=1, le=2**20)  # of windows, where sizes are measured


class Published(_Strict):
    """A paper's figures for a row or a method, at any count that is left out here."""

    name: str
    labels: int | None = None
    unlabeled: int | None = None
    accuracy: float | None = None
    std: float | None = None
    max: float | None = None
    parameters: float | None = None
    flops: float | None = None


class Experiment(Cells):
    summary: str = ""
    measure: Literal["accuracy", "size"] = "accuracy"
    seeds: int = Field(3, ge=1, le=MOST_SEEDS)
    first_seed: int = Field(0, ge=0, le=2**31)
    budget: int | str = "quick"
    score: Literal["test", "validation"] = "test"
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

    def full_rows(self) -> list[Row]:
        """Each row with what it inherits. An experiment without rows is one with no name."""
        shared = {name: getattr(self, name) for name in Cells.model_fields}
        return [
            row.model_copy(
                update=shared | row.model_dump(exclude_unset=True) | {"set": self.set | row.set}
            )
            for row in self.rows or [Row.model_construct(name="")]
        ]

    def published_for(
        self, name: str, labels: int | None = None, unlabeled: int | None = None
    ) -> dict[str, Any]:
        """Its figures and their source, each under `published_…`."""
        for entry in self.published:
            counts = entry.labels in (None, labels) and entry.unlabeled in (None, unlabeled)
            if entry.name == name and counts:
                figures = entry.model_dump(exclude={"name", "labels", "unlabeled"})
                return {f"published_{k}": v for k, v in (figures | {"source": self.source}).items()}
        return {}
