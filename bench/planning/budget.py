"""How many windows get a backward pass, and what follows from that."""

from dataclasses import dataclass

from rffbench.bench.errors import InputError, unknown

_NAMED = {"smoke": 1_000, "quick": 30_000, "standard": 128_000, "paper": None}
_LEAST, _MOST = 100, 10**10


@dataclass(frozen=True)
class Budget:
    windows: int | None  # None is each paper's own schedule

    @classmethod
    def parse(cls, text: str | int) -> "Budget":
        text = str(text).strip()
        if text in _NAMED:
            return cls(_NAMED[text])
        if text[:1].isalpha():
            raise unknown("budget", text, _NAMED)
        if not (text.isdecimal() and _LEAST <= float(text) <= _MOST):
            raise InputError(
                f"--budget {text}: give one of {', '.join(_NAMED)}, "
                f"or one number of windows from {_LEAST} to {_MOST}, in digits alone"
            )
        return cls(int(text))

    @property
    def name(self) -> str:
        return {windows: name for name, windows in _NAMED.items()}.get(
            self.windows, str(self.windows)
        )

    @property
    def size(self) -> str:
        """The key to a component's `scaled_down` defaults. Nothing is scaled down at "paper"."""
        if self.windows is None:
            return "paper"
        return "short" if self.windows <= 30_000 else "standard"

    @property
    def simulated_test_captures(self) -> int:
        return 2_000 if self.windows is None else 200
