"""Save a training now and then, so that after an interruption it goes on to the same result."""

import io
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

SECONDS_BETWEEN = 60.0


class Checkpoint:
    """Its parts are tensors, objects with a `state_dict`, and objects of plain attributes."""

    def __init__(self, path: Path | None, device: torch.device) -> None:
        self._path, self._device = path, device
        self._saved = self._read(path) if path else {}
        self.phase: int = self._saved.get("phase", 0)  # in which it was saved, from 1
        self.earlier_seconds: float = self._saved.get("seconds", 0.0)
        self._began = self._kept = time.monotonic()

    def begin(self, phase: int, parts: Sequence[Any]) -> None:
        """Look after these parts. In the phase in which it was saved, restore them."""
        for part in parts:
            if not hasattr(part, "__dict__"):
                raise TypeError(f"state: a {type(part).__name__} cannot be restored in place")
        self._current, self._parts = phase, parts
        if phase != self.phase:
            return
        for part, state in zip(parts, self._saved.pop("parts"), strict=True):
            if isinstance(part, Tensor):
                part.detach().copy_(state)
            else:
                getattr(part, "load_state_dict", vars(part).update)(state)
        for generator, state in zip(self._generators(), self._saved["generators"], strict=True):
            generator.set_rng_state(state)

    def keep(self) -> None:
        """If it is time to."""
        if not self._path or time.monotonic() - self._kept < SECONDS_BETWEEN:
            return
        saved = {
            "arithmetic": self._arithmetic(),
            "phase": self._current,
            "seconds": self.earlier_seconds + time.monotonic() - self._began,
            "parts": list(map(_state, self._parts)),
            "generators": [generator.get_rng_state() for generator in self._generators()],
        }
        torch.save(saved, content := io.BytesIO())
        draft = self._path.with_suffix(".draft")
        with suppress(OSError):  # a full disk, or a node without that folder, stops no training
            try:
                with draft.open("wb") as file:
                    file.write(content.getbuffer())
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(self._path)
            finally:
                draft.unlink(missing_ok=True)
        self._kept = time.monotonic()

    def _read(self, path: Path) -> dict[str, Any]:
        """Nothing, if it is missing or damaged, or would end in a result that no run repeats."""

        def placed(storage: Any, place: str) -> Any:
            return storage if place == "cpu" else storage.to(device=self._device)

        with suppress(Exception):  # what a damaged file raises depends on its bytes
            saved: dict[str, Any] = torch.load(path, placed, weights_only=True)
            if saved["arithmetic"] == self._arithmetic():
                return saved
        return {}

    def _arithmetic(self) -> list[str]:
        gpu = torch.cuda.get_device_name(self._device) if self._device.type == "cuda" else ""
        return [str(torch.__version__), torch.backends.cpu.get_cpu_capability(), gpu]

    def _generators(self) -> list[Any]:
        return [torch] if self._device.type == "cpu" else [torch, getattr(torch, self._device.type)]


def _state(part: Any) -> Any:
    if isinstance(part, Tensor):
        return part.detach()
    return part.state_dict() if hasattr(part, "state_dict") else vars(part)
