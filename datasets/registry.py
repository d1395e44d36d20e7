"""The built-in datasets, by name. Each is a frozen dataclass of settings with an `open()`."""

DATASETS = {
    "pa-awgn": "rffbench.datasets.simulators.pa_awgn:PaAwgn",
    "pa-unsynced": "rffbench.datasets.simulators.pa_unsynced:PaUnsynced",
    "pa-fading": "rffbench.datasets.simulators.pa_unsynced:PaFading",
    "ofdm-phones": "rffbench.datasets.simulators.ofdm_phones:OfdmPhones",
    "ofdm-records": "rffbench.datasets.readers.ofdm_records:OfdmRecords",
    "wideft": "rffbench.datasets.readers.public.wideft:Wideft",
    "wisig": "rffbench.datasets.readers.public.wisig:WiSig",
    "oracle": "rffbench.datasets.readers.public.oracle:Oracle",
    "lora": "rffbench.datasets.readers.public.lora:LoRa",
    "ads-b": "rffbench.datasets.readers.public.adsb:AdsB",
}

# What opens a `--dataset` that is a path.
FILES = "rffbench.datasets.readers.files:Files"
