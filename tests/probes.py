"""Methods with no network, which show what a trial does around its method."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from rffbench.methods.method import Fit, Method

SEEN = []


def spectra(windows):
    return np.abs(np.fft.fft(windows)).reshape(len(windows), -1)


@dataclass(frozen=True, kw_only=True)
class Nearest(Method):
    """The device with the nearest mean spectrum. It records all that it is shown."""

    def fit(self, data, context):
        seen = {"data": data, "context": context, "scored": []}
        SEEN.append(seen)
        known = spectra(data.labeled)
        means = np.stack([known[data.targets == device].mean(0) for device in range(data.devices)])

        def classifier(windows):
            seen["scored"].append(windows)
            return np.eye(data.devices)[(spectra(windows) @ means.T).argmax(1)]

        return Fit(classifier=classifier)


@dataclass(frozen=True, kw_only=True)
class Faulty(Nearest):
    """Fails on seed 1 in the way that the file `fault` says, while there is one."""

    def fit(self, data, context):
        print("chatter on stdout")
        fault = Path("fault").read_text() if Path("fault").exists() and context.seed == 1 else ""
        if fault == "raise":
            raise RuntimeError("boom")
        if fault == "die":
            os._exit(9)
        if fault == "hang":
            Path("worker").write_text(str(os.getpid()))
            time.sleep(120)
        if fault == "nan":
            return Fit(classifier=lambda windows: np.full((len(windows), data.devices), np.nan))
        return super().fit(data, context)


@dataclass(frozen=True, kw_only=True)
class Picky(Nearest):
    def objection(self, signal):
        return "it needs a sample rate"


@dataclass(frozen=True, kw_only=True)
class Blurred(Nearest):
    """Guesses on a share `blur` of the windows, so the least is the best. It crashes at `trap`."""

    blur: float = 0.5
    idle: int = 1
    trap: int = -1

    space: ClassVar = {"blur": {"low": 0.0, "high": 1.0}, "idle": [1, 2, 3]}

    def fit(self, data, context):
        if self.idle == self.trap and Path("fault").exists():
            raise RuntimeError("trapped")
        exact = super().fit(data, context).classifier

        def classifier(windows):
            luck = np.abs(windows[:, 0].real * 1e4) % 1  # a window's own, and all but uniform
            return np.where(luck[:, None] < self.blur, np.eye(data.devices)[0], exact(windows))

        return Fit(classifier=classifier)


@dataclass(frozen=True, kw_only=True)
class Gated(Blurred):
    """Leaves its process's id in the folder `gate`, and waits while that holds the file `shut`."""

    gate: str = ""

    def fit(self, data, context):
        Path(self.gate, f"{os.getpid()}.pid").touch()
        while Path(self.gate, "shut").exists():
            time.sleep(0.05)
        if Path(self.gate, "deadly").exists() and context.seed == 1:
            os.kill(os.getppid(), signal.SIGKILL)
            time.sleep(120)
        if Path(self.gate, "cramped").exists() and context.seed == 1:
            Path(self.gate, "cramped").unlink()
            raise MemoryError
        return super().fit(data, context)


PROBES = {"nearest": Nearest, "faulty": Faulty, "picky": Picky, "blurred": Blurred}
