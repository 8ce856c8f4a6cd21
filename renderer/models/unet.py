"""A small U-Net whose every block is scaled and shifted by an embedding."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional


class Block(nn.Module):
    def __init__(self, width: int, embedding: int, padding: str) -> None:
        super().__init__()
        self.modulation = zeroed(nn.Linear(embedding, 2 * width))
        self.convolution = nn.Conv2d(width, width, 3, padding=1, padding_mode=padding)  # type: ignore[arg-type]

    def forward(self, features: Tensor, embedding: Tensor) -> Tensor:
        scale, shift = self.modulation(embedding)[:, :, None, None].chunk(2, 1)
        return features + self.convolution(functional.silu(shift.addcmul(features, scale + 1)))


class UNet(nn.Module):
    """`depths` is the blocks at each width, on the way down and again on the way up."""

    def __init__(self, widths: Sequence[int], depths: Sequence[int], embedding: int, padding: str = "zeros") -> None:
        super().__init__()
        self.before, self.after = (
            nn.ModuleList(Block(widths[0], embedding, padding) for _ in range(depths[0])) for _ in range(2)
        )
        self.inner = UNet(widths[1:], depths[1:], embedding, padding) if len(widths) > 1 else None
        if self.inner:
            self.down, self.up = nn.Conv2d(widths[0], widths[1], 2, 2), nn.Conv2d(widths[1], widths[0], 1)

    def forward(self, features: Tensor, embedding: Tensor) -> Tensor:
        for block in self.before:
            features = block(features, embedding)
        if self.inner:
            coarse = self.up(self.inner(self.down(features), embedding))
            features = features + functional.interpolate(coarse, scale_factor=2)
        for block in self.after:
            features = block(features, embedding)
        return features


def zeroed(layer: nn.Linear | nn.Conv2d) -> nn.Module:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def perceptron(inputs: int, hidden: int, last: nn.Module) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, hidden), nn.SiLU(), last)
