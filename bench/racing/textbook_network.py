"""`resnet1d` in plain `Conv1d` layers, on real `(n, 2, samples)`."""

from torch import Tensor, nn


class ResNet(nn.Module):
    def __init__(self, width: int, devices: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv1d(2, width, 7, stride=2, padding=3, bias=False),
            nn.BatchNorm1d(width),
            nn.ReLU(inplace=True),
            Block(width, stride=1),
            Block(width, stride=2),
            Block(2 * width, stride=1),
            nn.AdaptiveAvgPool1d(1),
            nn.Flatten(),
        )
        self.head = nn.Linear(2 * width, devices)

    def forward(self, windows: Tensor) -> Tensor:
        logits: Tensor = self.head(self.body(windows))
        return logits


class Block(nn.Module):
    """One that strides also doubles the channels."""

    def __init__(self, inputs: int, stride: int) -> None:
        super().__init__()
        outputs = stride * inputs
        self.body = nn.Sequential(
            nn.Conv1d(inputs, inputs, 3, stride, padding=1, groups=inputs, bias=False),
            *_pointwise(inputs, outputs),
            nn.ReLU(inplace=True),
            nn.Conv1d(outputs, outputs, 3, padding=1, groups=outputs, bias=False),
            *_pointwise(outputs, outputs),
        )
        self.shortcut = nn.Sequential()
        if stride > 1:
            self.shortcut.extend([nn.AvgPool1d(2, ceil_mode=True), *_pointwise(inputs, outputs)])

    def forward(self, maps: Tensor) -> Tensor:
        summed: Tensor = self.body(maps) + self.shortcut(maps)
        return summed.relu_()


def _pointwise(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.Conv1d(inputs, outputs, 1, bias=False), nn.BatchNorm1d(outputs)]
