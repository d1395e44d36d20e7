"""See that a dataset can bear the scenario, and the strangers, that were asked for."""

from collections.abc import Mapping

from rffbench.bench.errors import InputError
from rffbench.bench.planning.settings import resolve
from rffbench.bench.trials.scenario import Scenario
from rffbench.datasets.dataset import Dataset


def scenario_for(given: Mapping[str, object], dataset: Dataset, unknown: int) -> Scenario:
    scenario, signal = Scenario(**resolve(Scenario, ["scenario"], given, {})), dataset.signal
    if unknown > (most := len(dataset.devices) - 2):
        raise InputError(f"--unknown {unknown}: two devices must stay known, so the most is {most}")
    if scenario.strangers and not unknown:
        raise InputError("scenario.strangers: there are none without --unknown K")
    if scenario.drift:
        if signal.kind == "grid":
            raise InputError("scenario.drift: is for waveforms, and these captures are grids")
        if not signal.sample_rate:
            raise InputError("scenario.drift: is in Hz, so it needs dataset.sample_rate")
        if scenario.drift > signal.sample_rate / 2:
            raise InputError(
                f"scenario.drift={scenario.drift:g}: is over half of the sample rate, "
                f"{signal.sample_rate:g} Hz"
            )
    return scenario
