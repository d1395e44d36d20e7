"""The built-in datasets, by name. Each is a frozen dataclass of settings with an `open()`."""

DATASETS = {
    "pa-awgn": "rffbench.datasets.simulators.pa_awgn:PaAwgn",
    "ofdm-phones": "rffbench.datasets.simulators.ofdm_phones:OfdmPhones",
    "ofdm-records": "rffbench.datasets.readers.ofdm_records:OfdmRecords",
}

# What opens a `--dataset` that is a path.
FILES = "rffbench.datasets.readers.files:Files"
