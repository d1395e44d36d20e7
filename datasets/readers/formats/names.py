"""The sample rate and centre frequency that recording programs put in a file's name.

rtl_433  g001_433.92M_250k.cu8
gqrx     gqrx_20230806_151838_428000000_200000_fc.raw
SDR#     SDRSharp_20230806_151838Z_433920000Hz_IQ.wav, as SDRuno and HDSDR do in kHz
"""

import re
from decimal import Decimal

_GQRX = re.compile(r"_(\d+)_(\d+)_fc\.")
_QUANTITY = re.compile(r"(?<![A-Za-z\d.,])(\d{1,12}(?:\.\d+)?)([A-Za-z]+)(?![A-Za-z\d])")
_PREFIXES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
# A smaller "10k" or "2M" is more likely a count, an offset or a bandwidth.
_LEAST_BARE_RATE, _LEAST_BARE_FREQUENCY = 200e3, 24e6


def stated_in(name: str) -> tuple[float | None, float | None]:
    """The rate and the frequency. A name with two of either states none."""
    if match := _GQRX.search(name):
        return float(match[2]) or None, float(match[1]) or None
    rates, frequencies = set(), set()
    for number, unit in _QUANTITY.findall(name):
        if not (parts := re.fullmatch(r"([kmg]?)(hz|sps|)", unit.lower())):
            continue
        value = float(Decimal(number) * _PREFIXES[parts[1]])
        if parts[2] == "sps" or (unit.lower() == "k" and value >= _LEAST_BARE_RATE):
            rates.add(value)
        elif parts[2] == "hz" or (unit == "M" and value >= _LEAST_BARE_FREQUENCY):
            frequencies.add(value)
    return _only(rates), _only(frequencies)


def _only(values: set[float]) -> float | None:
    return (min(values) or None) if len(values) == 1 else None
