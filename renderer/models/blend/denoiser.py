"""Predicts the clean frame from a noisy one and its conditions. Frames are (batch, 3, height, width) in -1..1."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from renderer.conditions.history import CONTEXT
from renderer.conditions.spec import ON
from renderer.conditions.vector_fields import ACTION
from renderer.models.blend.blending import COLOURS, CONTROLS, PATCH, blend
from renderer.models.blend.conditions import SPEC
from renderer.models.network import Network
from renderer.models.own_code import network_class
from renderer.models.unet import UNet, perceptron, zeroed

CHANNELS, VECTOR_SIZE = SPEC.channels, SPEC.vector_size  # a longer context adds to both, and is read apart
EFFECTS = SPEC["effects"].stop  # the vector begins with this tic's effects, and then the last frame's
SIGNAL = 0.5  # about the spread of a frame's values
PRIOR_LOG_VARIANCE = -5.0


class Denoiser(Network):
    """A per-pixel blend of recoloured sources, plus a residual, mixed with the noisy frame as far as that is reliable.

    Untrained, it copies the appearance where there is one and the reprojected frame elsewhere.
    """

    def __init__(
        self,
        widths: Sequence[int] = (32, 48, 96),
        depths: Sequence[int] = (1, 1, 1),
        hidden: int = 96,
        context: int = CONTEXT,
        own_network: str | None = None,  # `module:Class`, in place of the U-Net
        regressor: bool = False,  # it is not shown the noisy frame
        history_only: bool = False,  # it was trained at no other level
        materials_only: bool = False,  # likewise
        drops_actions: bool = False,  # it knows the mark for actions that are left out
    ) -> None:
        super().__init__()
        self.embed = perceptron(VECTOR_SIZE + 2, hidden, nn.Identity())
        self.read_conditions = nn.Conv2d(CHANNELS, widths[0], PATCH, PATCH)
        self.read_noisy = nn.Conv2d(3, widths[0], PATCH, PATCH, bias=False)
        self.network = (network_class(own_network) if own_network else UNet)(widths, depths, hidden)
        self.write = zeroed(nn.Conv2d(widths[0], (CONTROLS + 3) * PATCH**2, 1))
        self.recolour = perceptron(EFFECTS, hidden, zeroed(nn.Linear(hidden, 6 * (CHANNELS + 1))))
        self.recolour_carried = perceptron(2 * EFFECTS, hidden, zeroed(nn.Linear(hidden, 3 * (CHANNELS + 1))))
        self.controls = nn.Parameter(torch.zeros(CONTROLS, CHANNELS + 1))
        copying, adjustable = _starting_mix()
        self.register_buffer("copying", copying)
        self.register_buffer("adjustable", adjustable)
        if (earlier := context - CONTEXT) > 0:
            # Zeroed, so that a trained model can be given a longer context and start from where it is.
            self.read_earlier = nn.Conv2d(3 * earlier, widths[0], PATCH, PATCH)
            zeroed(self.read_earlier)
            self.embed_earlier = perceptron(ACTION.size * earlier, hidden, zeroed(nn.Linear(hidden, hidden)))

    def forward(self, noisy: Tensor, sigma: Tensor, pixels: Tensor, vector: Tensor) -> Tensor:
        """`pixels` is (batch, height, width, CHANNELS), from 0 to 255. `sigma` is (batch,)."""
        if self.config.regressor:
            noisy, sigma = torch.zeros_like(noisy), torch.ones_like(sigma)
        pixels, earlier_frames = pixels[..., :CHANNELS], pixels[..., CHANNELS:]
        noise_variance = sigma.square().view(-1, 1, 1, 1)
        clarity = SIGNAL**2 / (noise_variance + SIGNAL**2)
        features = _read_patches(self.read_conditions, pixels).addcmul(self.read_noisy(noisy), clarity / SIGNAL)
        if self.config.context > CONTEXT:
            features = features + _read_patches(self.read_earlier, earlier_frames)
        written = self.write(self.network(features, self.embedding(sigma, vector)))
        colours, log_variance = blend(self.mix(vector), pixels, written)
        if self.config.history_only:
            # It has never drawn a frame from nothing, so its first is the appearance.
            appearance = (pixels[..., SPEC["lit"]] + pixels[..., SPEC["bar"]]).permute(0, 3, 1, 2) * (2 / ON) - 1
            colours = colours.where(vector[:, SPEC["has_past"]].view(-1, 1, 1, 1) > 0, appearance)
            log_variance = log_variance.where(vector[:, SPEC["has_past"]].view(-1, 1, 1, 1) > 0, -torch.inf)
        if self.config.regressor:
            return colours
        # The mean of two Gaussian estimates: the blend's weight is sigma^2 / (sigma^2 + its variance).
        return colours.lerp(noisy, (4 * log_variance + (PRIOR_LOG_VARIANCE - noise_variance.log())).sigmoid())

    def embedding(self, sigma: Tensor, vector: Tensor) -> Tensor:
        """What scales and shifts each block."""
        noise = torch.stack([sigma.log() / 4, SIGNAL**2 / (sigma.square() + SIGNAL**2)], 1)
        embedding = self.embed(torch.cat([vector[:, :VECTOR_SIZE], noise], 1))
        return embedding + self.embed_earlier(vector[:, VECTOR_SIZE:]) if vector.shape[1] > VECTOR_SIZE else embedding

    def mix(self, vector: Tensor) -> Tensor:
        """A matrix from a pixel's channels, and a constant, to its sources' colours in 0..1 and its controls."""
        changes = []
        for recolour, effects in (
            (self.recolour, vector[:, :EFFECTS]),
            (self.recolour_carried, vector[:, : 2 * EFFECTS]),
        ):
            # Subtracting the response to no effects leaves a plain frame's colours exactly as they are.
            response = recolour(functional.pad(effects, (0, 0, 0, 1)))
            changes.append((response[:-1] - response[-1:]).view(len(vector), -1, CHANNELS + 1))
        changes.append(self.controls.expand(len(vector), -1, -1))
        return self.copying + torch.cat(changes, 1) * self.adjustable


def _read_patches(stem: nn.Conv2d, pixels: Tensor) -> Tensor:
    """A patch's row is read as one wide pixel, which is twice as quick. The weights are scaled, not the pixels."""
    wide = PATCH * stem.in_channels
    rows = pixels.reshape(*pixels.shape[:2], -1, wide).permute(0, 3, 1, 2)
    weight = stem.weight.permute(0, 2, 3, 1).reshape(-1, PATCH, 1, wide).permute(0, 3, 1, 2)
    return functional.conv2d(rows, weight * (2 / ON), stem.bias, (PATCH, 1))


def _starting_mix() -> tuple[Tensor, Tensor]:
    """The mix that copies each source, and which of its entries may be learned."""
    copying, adjustable = torch.zeros(2, COLOURS + CONTROLS, CHANNELS + 1)
    masks = SPEC.starts("known", "bar_known")
    for row, name in ((0, "lit"), (0, "bar"), (3, "behind"), (6, "reprojected")):
        copying[row : row + 3, SPEC[name]] = torch.eye(3)
        adjustable[row : row + 3, SPEC[name]] = 1
    adjustable[:3, SPEC["lit"]] = adjustable[:3, SPEC["unlit"]] = adjustable[:3, masks] = adjustable[3:COLOURS, -1] = 1
    appearance_gate, reprojected_gate = COLOURS, COLOURS + 2
    copying[appearance_gate, -1] = copying[reprojected_gate, -1] = 1
    copying[reprojected_gate, masks] = -1
    adjustable[COLOURS:, masks[0] :] = 1
    return copying, adjustable
