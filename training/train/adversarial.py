"""The losses that make a picture sharp: a patch discriminator, a perceptual distance, and local contrast.

Images are (batch, 3, height, width), from -1 to 1.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

from training import vgg

_RELU3_1 = 11  # deeper layers cost more than they teach on the painter's small crops
EARLY_LAYERS = (vgg.RELU1_2, vgg.RELU2_2, _RELU3_1)
_CONTRAST_BLOCK = 8


class PatchDiscriminator(nn.Module):
    """Judges patches at two scales by their colour and fine detail. It is told each pixel's light and nearness."""

    def __init__(self, widths: tuple[int, ...] = (24, 48, 64)) -> None:
        super().__init__()
        self.layers = nn.ModuleList(spectral_norm(nn.Conv2d(*pair, 4, 2, 1)) for pair in pairwise((8, *widths)))
        self.heads = nn.ModuleList(nn.Conv2d(width, 1, 3, padding=1) for width in widths[1:])

    def forward(self, images: Tensor, light_and_nearness: Tensor) -> list[Tensor]:
        # Dividing by the light makes detail in a dark room count as much as in a bright one.
        detail = images - functional.avg_pool2d(images, 5, 1, 2, count_include_pad=False)
        maps = torch.cat([images + 0.6, 4 * detail / (light_and_nearness[:, :1] + 0.25), light_and_nearness], 1)
        scales = [maps.contiguous(memory_format=torch.channels_last)]
        for layer in self.layers:
            scales.append(functional.leaky_relu(layer(scales[-1]), 0.2))
        return [head(maps) for head, maps in zip(self.heads, scales[2:], strict=True)]

    def hinge_losses(self, fake: Tensor, real: Tensor, given: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the generator's loss and its own. Neither reaches the other's weights, so they can be summed."""
        scores = [each.chunk(2) for each in self(torch.cat([real, fake.detach()]), given.repeat(2, 1, 1, 1))]
        own = [functional.relu(1 - of_real).mean() + functional.relu(1 + of_fake).mean() for of_real, of_fake in scores]
        fixed = {name: parameter.detach() for name, parameter in self.named_parameters()}
        fooled = [-each.mean() for each in functional_call(self, fixed, (fake, given))]
        return torch.stack(fooled).sum(), torch.stack(own).sum()


def perceptual_loss(device: torch.device, layers: Sequence[int] = EARLY_LAYERS) -> Callable[[Tensor, Tensor], Tensor]:
    """The distance between VGG16's activations at these layers: LPIPS's backbone, without its learned heads."""
    network = vgg.load_vgg16(max(layers)).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    activations = partial(vgg.unit_activations, network, layers=layers)

    def distance(fake: Tensor, real: Tensor) -> Tensor:
        pairs = zip(activations((fake + 1) / 2), activations((real + 1) / 2), strict=True)
        return torch.stack([(ours - true).square().sum(1).mean() for ours, true in pairs]).sum()

    return distance


def contrast_loss(fake: Tensor, real: Tensor) -> Tensor:
    """How far the steps between neighbouring pixels are from the real ones' size, block by block, as a share of it."""
    ours, true = _local_contrast(fake), _local_contrast(real)
    return ((ours - true).abs().mean((1, 2, 3)) / (true.mean((1, 2, 3)) + 0.01)).mean()


def _local_contrast(images: Tensor) -> Tensor:
    luma = images.mean(1, keepdim=True)
    steps = functional.pad(luma.diff(dim=2), (0, 0, 0, 1)), functional.pad(luma.diff(dim=3), (0, 1))
    return functional.avg_pool2d(torch.cat(steps, 1).abs(), _CONTRAST_BLOCK)
