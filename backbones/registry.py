"""The built-in backbones, by name. Each is a frozen dataclass of settings with a `build()`."""

BACKBONES = {
    "resnet1d": "rffbench.backbones.resnet1d:ResNet1d",
    "resnet1d-slim": "rffbench.backbones.resnet1d:SlimResNet1d",
    "ssrcnn": "rffbench.backbones.ssrcnn:SsrcnnNet",
}

# The default for each kind of window: in full, and for short budgets.
DEFAULTS = {"waveform": ("resnet1d", "resnet1d-slim")}
