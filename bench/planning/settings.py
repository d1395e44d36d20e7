"""The settings of datasets, methods and backbones, which are the fields of their dataclasses."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from rffbench.bench.errors import InputError, first_problem, unknown

_BOUNDS = ("ge", "gt", "le", "lt")


@dataclass(frozen=True)
class Setting:
    annotation: Any
    default: Any
    metadata: Mapping[str, Any]

    @property
    def choices(self) -> list[str]:
        options = (self.annotation, *get_args(self.annotation))
        return [c for option in options if get_origin(option) is Literal for c in get_args(option)]

    def parse(self, key: str, value: object) -> Any:
        """`value`, which may be text, as this setting's type and within its bounds."""
        if NoneType in get_args(self.annotation) and str(value).lower() in ("none", "null"):
            return None
        if isinstance(value, str) and value.lower() in self.choices:
            return value.lower()
        if isinstance(value, bool) and bool not in (self.annotation, *get_args(self.annotation)):
            raise InputError(f"{key}={str(value).lower()}: is no switch, so it needs a value")
        bounds = Field(**{name: self.metadata[name] for name in _BOUNDS if name in self.metadata})
        bounded: Any = Annotated[self.annotation, bounds]
        adapter = TypeAdapter(bounded, config=ConfigDict(allow_inf_nan=False))
        try:
            return adapter.validate_python(value)
        except ValidationError as error:
            raise InputError(f"{key}={value}: {first_problem(error)[1]}") from None


def settings_of(component: type) -> dict[str, Setting]:
    """A field that only changes an inherited default keeps the inherited help and bounds."""
    metadata: dict[str, dict[str, Any]] = {}
    for base in filter(dataclasses.is_dataclass, reversed(component.__mro__)):
        for field in dataclasses.fields(base):
            metadata.setdefault(field.name, {}).update(field.metadata)
    hints = get_type_hints(component)
    return {
        field.name: Setting(hints[field.name], field.default, metadata[field.name])
        for field in dataclasses.fields(component)
    }


def resolve(
    component: type, groups: Iterable[str], given: Mapping[str, object], defaults: Mapping[str, Any]
) -> dict[str, Any]:
    """Every setting's value: its own default, then `defaults`, then what each group was given."""
    settings = settings_of(component)
    values = {name: defaults.get(name, setting.default) for name, setting in settings.items()}
    for group in groups:
        for name, setting in settings.items():
            if (key := f"{group}.{name}") in given:
                values[name] = setting.parse(key, given[key])
    for name, value in values.items():
        if value is dataclasses.MISSING:
            raise InputError(f"{group}.{name} has no default: give it with --set {group}.{name}=…")
    return values


def check_keys(given: Mapping[str, object], groups: Iterable[tuple[str, type]]) -> None:
    """Also of settings that no cell uses, so that a mistake shows before it matters."""
    valid = {
        f"{group}.{name}": setting
        for group, component in groups
        for name, setting in settings_of(component).items()
    }
    for key, value in given.items():
        if key not in valid:
            raise unknown("setting", key, sorted(valid))
        if not key.startswith(("dataset.", "backbone.")):  # their bounds depend on which one
            valid[key].parse(key, value)
