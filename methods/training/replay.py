"""On a GPU, record a training step as a CUDA graph, and replay it with one launch.

These networks are so small that launching their kernels takes longer than running them. A replay
runs none of the step's Python, so a step hands over the two things that only Python can do: its
choices, which are made again before each replay, and its bookkeeping, which is done after.
"""

import gc
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, cast

import torch
from torch import Tensor

_REHEARSALS = 2  # of a step before it is recorded, in which lazy state and kernels are set up

Step = Callable[[int], None]  # of a batch size
Effect = tuple[Callable[..., object], tuple[Tensor, ...]]


def is_replayable(component: object) -> bool:
    """Of a method or a backbone. A plug-in must say so itself, also if it extends one of ours."""
    own = type(component).__module__.startswith("rffbench.")
    return own or getattr(component, "replayable", False)


@dataclass
class _Recording:
    graph: torch.cuda.CUDAGraph
    inputs: list[Any]
    effects: list[Effect]

    def replay(self, choices: list[Any]) -> None:
        for place, choice in zip(self.inputs, choices, strict=True):
            if isinstance(choice, Tensor):
                place.copy_(choice, non_blocking=True)
        self.graph.replay()
        for effect, tensors in self.effects:
            effect(*(tensor.clone() for tensor in tensors))  # the next replay overwrites them


@dataclass
class _Path:
    """The steps that have chosen alike so far. They either choose again, or are one graph."""

    chooser: Callable[[], Any] | None = None
    branches: dict[Hashable, "_Path"] = field(default_factory=lambda: defaultdict(_Path))
    rehearsals: int = 0
    recording: _Recording | None = None

    def after(self, choice: Hashable) -> "_Path":
        return self.branches[choice.shape if isinstance(choice, Tensor) else choice]


class Replayer:
    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._path: _Path | None = None  # of the step that is being rehearsed
        self._chosen: deque[Any] = deque()  # for it, already
        self._effects: list[Effect] | None = None  # of the step that is being recorded

    def choose[Choice: Hashable](self, chooser: Callable[[], Choice]) -> Choice:
        """What `chooser` returns: a tensor, which is moved to the device, or a plain value."""
        if self._chosen:
            return cast(Choice, self._chosen.popleft())
        choice = chooser()
        if self._path:
            self._path.chooser = chooser
            self._path = self._path.after(choice)
        return self._uploaded(choice)

    def later(self, effect: Callable[..., object], *tensors: Tensor) -> None:
        """Call `effect(*tensors)` once for each step that is taken."""
        tensors = tuple(tensor.detach() for tensor in tensors)
        if self._effects is None:
            effect(*tensors)
        else:
            self._effects.append((effect, tensors))

    def replaying(self, step: Step) -> Step:
        """With the same result, bit for bit. It needs a stream other than the default one."""
        start, pool = _Path(), torch.cuda.graph_pool_handle()

        def take(batch_size: int) -> None:
            path, choices = start.after(batch_size), []
            while path.chooser:
                choices.append(path.chooser())
                path = path.after(choices[-1])
            if not path.recording:
                self._chosen.extend(map(self._uploaded, choices))
                if path.rehearsals < _REHEARSALS:
                    return self._rehearse(step, batch_size, path)
                path.recording = self._record(step, batch_size, pool)
            return path.recording.replay(choices)

        return take

    def _rehearse(self, step: Step, batch_size: int, path: _Path) -> None:
        self._path = path
        step(batch_size)
        self._path.rehearsals += 1
        self._path = None

    def _record(self, step: Step, batch_size: int, pool: Any) -> _Recording:
        recording = _Recording(torch.cuda.CUDAGraph(), list(self._chosen), [])
        self._effects = recording.effects
        # `torch.cuda.graph` would stop the whole GPU, and with it the other trials.
        gc.disable()  # freeing an old graph would break this one
        try:
            recording.graph.capture_begin(pool)
            step(batch_size)
        except BaseException:
            with suppress(RuntimeError):  # left open, it would fail the other trials too
                recording.graph.capture_end()
            raise
        else:
            recording.graph.capture_end()
        finally:
            gc.enable()
        self._effects = None
        return recording

    def _uploaded[Choice](self, choice: Choice) -> Choice:
        if isinstance(choice, Tensor):
            return cast(Choice, choice.to(self._device, non_blocking=self._device.type == "cuda"))
        return choice
