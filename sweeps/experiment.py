"""What to run: the options of `bench run`, checked."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

MOST_SEEDS = 1000


def _listed(value: object) -> list[object]:
    """One value, several, or several with commas between."""
    values = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    parts = [part for v in values for part in (v.split(",") if isinstance(v, str) else [v])]
    return [part.strip() if isinstance(part, str) else part for part in parts if part != ""]


T = TypeVar("T")
Several = Annotated[list[T], BeforeValidator(_listed), Field(min_length=1)]


class Experiment(BaseModel):
    """Lists span the cells. None leaves the choice to the dataset and the budget."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    dataset: str = Field("pa-awgn", min_length=1)
    method: Several[str] | None = None
    backbone: Several[str] | None = None
    labels: Several[Annotated[int, Field(ge=1)] | Literal["all"]] | None = None
    unlabeled: Several[Annotated[int, Field(ge=0)] | Literal["all"]] | None = None
    seeds: int = Field(3, ge=1, le=MOST_SEEDS)
    first_seed: int = Field(0, ge=0, le=2**31)
    budget: int | str = "quick"
    score: Literal["test", "validation"] = "test"
    set: dict[str, Any] = {}

    @property
    def seed_ids(self) -> range:
        return range(self.first_seed, self.first_seed + self.seeds)
