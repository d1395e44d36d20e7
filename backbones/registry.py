"""The built-in backbones, by name. Each is a frozen dataclass of settings with a `build()`."""

BACKBONES = {
    "resnet1d": "rffbench.backbones.resnet1d:ResNet1d",
    "resnet1d-slim": "rffbench.backbones.resnet1d:SlimResNet1d",
    "ssrcnn": "rffbench.backbones.ssrcnn:SsrcnnNet",
    "complex-cnn": "rffbench.backbones.complex_cnn:ComplexCnn",
    "resnet18": "rffbench.backbones.resnet18:ResNet18",
    "resnet18-1d": "rffbench.backbones.resnet18:ResNet18OneD",
}

# The default for each kind of window: in full, and for short budgets.
DEFAULTS = {"waveform": ("resnet1d", "resnet1d-slim"), "grid": ("resnet18-1d", "resnet18-1d")}
