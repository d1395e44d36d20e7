"""Methods with no network, which show what a trial does around its method."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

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


PROBES = {"nearest": Nearest, "faulty": Faulty, "picky": Picky}
