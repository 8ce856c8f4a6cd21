"""The painter's networks. Colours run from 0 to 1 inside it, and frames from -1 to 1, with their channels last.

A material is a grid of cells, each of which is a latent of 16 numbers. The cell decoder turns a latent into features.
The pixel network turns those, the pixel's place in its cell, its light, its noise and its history into a colour.
"""

import hashlib
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from renderer.models.network import Network

LATENT, LATENT_LEVELS = 16, 127  # numbers a cell; each is stored as a whole number of this size at most
CELL = 8  # texels along the side of the largest cell
CELL_SIZES = (2, 4, 8)
POSITIONS = sum(size**2 for size in CELL_SIZES)
EFFECTS, VECTOR = 12, 30
SLOPE = 0.1  # of the leaky ReLU
SIGNAL = 0.5  # about the spread of a frame's values
PRIOR_LOG_VARIANCE = -5.0
STORED = ("hashes", "shapes", "grids", "latents")  # the buffers that hold its materials
PIXEL_INPUTS, OUTPUTS = 24, 16  # both are padded to suit the matrix kernel


class PixelInputs(NamedTuple):
    """What the pixel network is told. Each is (batch, pixels, channels), from 0 to 1 but for the features."""

    features: Tensor  # the cell's, times the gates of the pixel's place in it
    colour: Tensor  # the cell's mean
    light: Tensor
    nearness: Tensor
    classes: Tensor  # actor, weapon, status bar
    styles: Tensor  # translucent, glowing, fuzzy
    behind: Tensor  # the lit mean colour of the cell behind something that is not solid
    remembered: Tensor  # the lit colour that a real frame once showed here
    memory_scale: Tensor  # 0 where nothing is remembered, 0.5 where it is sharp, and 1 where it is coarse
    reprojected: Tensor  # the last frame, moved to this pose
    tracked: Tensor  # 1 where that shows the same point of the same thing


class Painter(Network):
    """Predicts the clean frame from a noisy one, a pixel at a time.

    No layer mixes neighbouring pixels of the screen. A texel therefore looks the same from every pose, and a still
    view stands still.
    """

    def __init__(
        self,
        encoder_width: int = 256,
        decoder_width: int = 192,
        features: int = 64,
        hidden: int = 32,
        material_count: int = 0,
        grid_length: int = 0,
        cell_count: int = 0,
    ) -> None:
        super().__init__()
        # The materials that it has learned, as `Cells` lays them out, each known by the hash of its picture.
        self.register_buffer("hashes", torch.zeros(material_count, dtype=torch.int64))
        self.register_buffer("shapes", torch.zeros(material_count, 3, dtype=torch.int32))
        self.register_buffer("grids", torch.zeros(grid_length, dtype=torch.int32))
        self.register_buffer("latents", torch.zeros(cell_count, LATENT, dtype=torch.int8))
        texels, sizes = 3 * CELL**2, len(CELL_SIZES)
        self.encode_linear = nn.Linear(texels, LATENT - 3, bias=False)
        self.encoder = _perceptron(texels + 3 + sizes, encoder_width, encoder_width // 2, LATENT - 3)
        self.decode_linear = nn.Linear(LATENT - 3, features, bias=False)
        self.decoder = _perceptron(LATENT + sizes, decoder_width, decoder_width, features)
        self.gates = nn.Parameter(torch.randn(POSITIONS, features))
        self.embed = _perceptron(VECTOR + 2, 2 * hidden, hidden)
        self.read_features, self.read_inputs = nn.Linear(features, hidden), nn.Linear(PIXEL_INPUTS, hidden, bias=False)
        self.middle, self.write = nn.Linear(hidden, hidden), nn.Linear(hidden, OUTPUTS)
        self.recolour = _perceptron(EFFECTS, 2 * hidden, 2 * hidden, 2 * 3 * 7)
        with torch.no_grad():
            self.write.weight.mul_(0.3)
            self.recolour.get_parameter("4.weight").mul_(0.1)

    def with_grids(self, stored: dict[str, Tensor]) -> "Painter":
        """Returns a frozen painter with the same networks and these materials, or with none."""
        counts = {"material_count": "hashes", "grid_length": "grids", "cell_count": "latents"}
        with torch.random.fork_rng(devices=[]):
            other = Painter.from_config(self.config, **{key: len(stored.get(name, ())) for key, name in counts.items()})
        other.load_state_dict(other.state_dict() | dict(self.named_parameters()) | stored)
        return other.requires_grad_(False).to(self.device)

    @property
    def identity(self) -> str:
        """A hash of its networks. Latents that were fitted through them mean nothing to any others."""
        values = torch.cat([each.detach().flatten() for each in self.parameters()])
        return hashlib.sha256(values.cpu().numpy().tobytes()).hexdigest()[:16]

    def encode(self, cells: Tensor, sizes: Tensor) -> Tensor:
        """From pictures of cells, enlarged to (count, 8, 8, 3), to latents from -1 to 1."""
        mean = cells.mean((1, 2))
        detail = 4 * (cells - mean[:, None, None]).flatten(1)
        code = self.encode_linear(detail) + self.encoder(torch.cat([detail, 2 * mean - 1, _one_hot(sizes)], 1))
        latents = torch.cat([2 * mean - 1, (code / 3).tanh()], 1)
        # Rounded as they are stored, with the gradient passed straight through.
        return latents + ((latents * LATENT_LEVELS).round() / LATENT_LEVELS - latents).detach()

    def decode(self, latents: Tensor, sizes: Tensor) -> Tensor:
        """Each cell's features. They depend on no frame, so play computes them once."""
        code = 3 * latents[:, 3:]
        return self.decode_linear(code) + self.decoder(torch.cat([latents[:, :3], code, _one_hot(sizes)], 1))

    def forward(self, noisy: Tensor, sigma: Tensor, pixel: PixelInputs, vector: Tensor) -> Tensor:
        """`noisy` is (batch, pixels, 3), `sigma` is (batch,), and `vector` is (batch, VECTOR)."""
        variance = sigma.square().view(-1, 1, 1)
        scaled = noisy * (variance + SIGNAL**2).rsqrt()
        inputs = torch.cat([scaled, 2 * pixel.colour - 1, *pixel[2:6], pixel.behind, *pixel[7:9], pixel.tracked], 2)
        hidden = self.read_features(pixel.features) + self.read_inputs(functional.pad(inputs, (0, 2)))
        hidden = hidden + self.embedding(sigma, vector)[:, None]
        hidden = hidden + self.middle(functional.leaky_relu(hidden, SLOPE))
        written = self.write(functional.leaky_relu(hidden, SLOPE)).float()
        detail, residual, gates, grain, log_variance, _ = written.split([3, 3, 3, 1, 1, OUTPUTS - 11], 2)
        # The last frame has its own flash in it, so it is of no use once that has changed.
        is_steady = (vector[:, :EFFECTS] == vector[:, EFFECTS : 2 * EFFECTS]).all(1).view(-1, 1, 1)
        is_sharp = (pixel.memory_scale > 0) & (pixel.memory_scale < 1)  # a coarse memory has less detail than the grids
        masks = torch.cat([pixel.styles.sum(2, keepdim=True), is_sharp, pixel.tracked * is_steady], 2)
        see_through, recall, carry = (gates.sigmoid() * masks).split(1, 2)

        unlit = (pixel.colour + detail / 4) * (1 + grain * scaled[..., :1] / 4)
        lit = (unlit * pixel.light + residual / 16).lerp(pixel.behind, see_through).lerp(pixel.remembered, recall)
        in_view, on_bar = (
            (torch.cat([lit, unlit, torch.ones_like(grain)], 2) @ self.flash(vector).mT).float().split(3, 2)
        )
        lit = lit + in_view.lerp(on_bar, pixel.classes[..., 2:])
        colours = 2 * lit.lerp(pixel.reprojected, carry) - 1
        # The mean of two Gaussian estimates: the painted colour's weight is sigma^2 / (sigma^2 + its variance).
        return colours.lerp(noisy, (4 * log_variance + (PRIOR_LOG_VARIANCE - variance.log())).sigmoid())

    def embedding(self, sigma: Tensor, vector: Tensor) -> Tensor:
        noise = torch.stack([sigma.log() / 4, SIGNAL**2 / (sigma.square() + SIGNAL**2)], 1)
        return self.embed(torch.cat([vector, noise], 1))

    def flash(self, vector: Tensor) -> Tensor:
        """(batch, 6, 7): what flashes and power-ups add to the view and to the status bar, from lit, unlit and 1."""
        # Subtracting the response to no effects leaves a plain frame's colours exactly as they are.
        response = self.recolour(functional.pad(vector[:, :EFFECTS], (0, 0, 0, 1)))
        return (response[:-1] - response[-1:]).view(-1, 6, 7)


def _one_hot(sizes: Tensor) -> Tensor:
    return (sizes[:, None] == sizes.new_tensor(CELL_SIZES)).float()


def _perceptron(*widths: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.SiLU()]
    return nn.Sequential(*layers[:-1])
