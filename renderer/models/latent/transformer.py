"""The causal transformer: it denoises one frame's latents, and attends to that frame and to a cache of earlier ones."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from logic.world.camera import VIEW_HEIGHT
from renderer.conditions.vector_fields import EFFECTS
from renderer.models.belief.field import PIXEL
from renderer.models.latent.autoencoder import COLOURS, COLUMNS, ROWS, VIEW_ROWS
from renderer.models.latent.cell_inputs import ACTOR_GROUP, CORNERS, FIRST_QUARTER, GROUPS, IS_GIVEN, NUMBERS, PARALLAX
from renderer.models.latent.conditions import GLOBAL_LAYOUT, GLOBALS
from renderer.models.latent.recall import WINDOW_SIZE, windows
from renderer.models.latent.warping import FLOW_HINTS, SIDE, Warp, flow_hints
from renderer.models.network import Network

_PATCH, _CACHED_PATCH = (3, 4), (6, 8)  # the cells of a token of this frame, and of a past one
_HEAD_WIDTH = 64
_SIGNAL = 0.35  # about the spread of what a denoising step has to add
_LIMIT = 12.0  # a white cell's luma is 11, and a rollout that runs away must stay finite
_FEATURES, _COLOUR_A_FEATURE = 8, 0.25  # numbers in an entry of the table; what one of them is first worth, of -1 to 1
_FLOW_GAIN = 0.25  # the flow's gradient is large and noisy, and would drown the others in the layers that they share
_LEVELS_A_SPREAD = 5  # the stored table's rounding adds about a three-hundredth to its variance
_SLOPE = 0.1  # of the leaky ReLU
_EFFECTS, _HAS_PAST = GLOBAL_LAYOUT["effects"], GLOBAL_LAYOUT["has_past"]


class Given(NamedTuple):
    """All that a frame is drawn from. `entries` to `flows` are `CellInputs`."""

    last: Tensor  # (batch, channels, ROWS, COLUMNS), or zeros where there is no history
    before_last: Tensor
    cache: Tensor  # (batch, context, tokens, 2 * width), newest first
    vector: Tensor  # (batch, numbers): GLOBALS, and then a researcher's own fields
    entries: Tensor
    weights: Tensor
    numbers: Tensor
    flows: Tensor
    sketches: Tensor  # of the believed place, as `Tracker.sketch` gives them; empty at a level that has none


class Prepared(NamedTuple):
    """What the denoising steps of one frame share. Each but the first is (batch, ROWS, COLUMNS, ...)."""

    given: Given
    cells: Tensor
    from_state: Tensor  # the latents as estimated from the state or the belief alone, with no history


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.qkv, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.widen, self.narrow = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)
        with torch.no_grad():
            self.mix.weight.mul_(0.3)
            self.narrow.weight.mul_(0.3)

    def forward(self, tokens: Tensor, past: Tensor, modulation: Sequence[Tensor]) -> Tensor:
        """`past` is (batch, tokens, 2, heads, head width): the keys and values of the earlier frames."""
        own = self.qkv(_modulated(tokens, *modulation[:2])).unflatten(2, (3, -1, _HEAD_WIDTH))
        keys, values = torch.cat([own[:, :, 1:], past.to(own.dtype)], 1).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(own[:, :, 0].transpose(1, 2), keys, values)
        tokens = tokens + self.mix(attended.transpose(1, 2).flatten(2))
        return tokens + self.narrow(self.widen(_modulated(tokens, *modulation[2:])).relu())


class Transformer(Network):
    """Predicts a frame's clean latents. A small network on each cell lies before the blocks, and another after them.

    The first estimates the latents from the state. The second moves the last frame by a flow that it predicts, mixes
    that with the estimate, and adds what is new. `home_maps` names each map that it has memorised, by its code.
    If it `recalls`, then at `history` the estimate is made from a belief's sketch.
    """

    stored_as = torch.float16

    def __init__(
        self,
        channels: int = 10,
        width: int = 128,
        layers: int = 3,
        cell_width: int = 64,
        context: int = 4,
        table_size: int = 3 << 18,
        home_maps: Mapping[str, str] | None = None,
        knows_state: bool = True,
        own_fields: Sequence[tuple[str, int]] = (),  # a researcher's `module:function`, and how many numbers it gives
        recalls: bool = False,
    ) -> None:
        super().__init__()
        patch, cached_patch = (rows * columns for rows, columns in (_PATCH, _CACHED_PATCH))
        self.warp, self.table = Warp(channels), nn.Parameter(0.01 * torch.randn(table_size, _FEATURES))
        self.read_state = nn.Linear(GROUPS * _FEATURES + NUMBERS, cell_width + channels)
        self.read_past = nn.Linear(4 * channels + FLOW_HINTS, cell_width, bias=False)
        self.read_noisy = nn.Linear(channels, cell_width, bias=False)
        self.cell_places = nn.Parameter(0.05 * torch.randn(ROWS, COLUMNS, cell_width + channels))
        self.estimate = nn.Linear(cell_width, channels)
        self.flash = nn.Sequential(nn.Linear(EFFECTS.size, 32), nn.SiLU(), nn.Linear(32, 1 + COLOURS))
        self.embed = nn.Sequential(nn.Linear(len(GLOBALS) + 2, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU())
        self.modulate = nn.Linear(width, 4 * layers * width + 3 * cell_width)
        self.to_tokens, self.to_cells = nn.Linear(patch * cell_width, width), nn.Linear(width, patch * cell_width)
        self.token_places = nn.Parameter(0.3 * torch.randn(ROWS * COLUMNS // patch, width))
        self.to_cache = nn.Linear(cached_patch * channels, 2 * width)
        self.cached_places = nn.Parameter(0.3 * torch.randn(context, ROWS * COLUMNS // cached_patch, 2 * width))
        self.blocks = nn.ModuleList(_Block(width) for _ in range(layers))
        self.blend = nn.Sequential(nn.Conv2d(cell_width, cell_width // 2, 3, padding=1), nn.LeakyReLU(_SLOPE))
        self.blend.append(nn.Conv2d(cell_width // 2, cell_width, 1))
        self.write = nn.Linear(cell_width, 2 * channels + 5)
        with torch.no_grad():
            for layer in (self.modulate, self.write, self.estimate, self.flash[-1], self.to_cells):
                for each in layer.parameters():
                    each.mul_(0.1)
        if own_fields:  # zeroed, so that a trained model can be given them and start from where it is
            self.embed_own = nn.Parameter(torch.zeros(sum(size for _, size in own_fields), width))
        if recalls:
            self.read_sketch = nn.Linear(WINDOW_SIZE, cell_width + channels, bias=False)

    @torch.no_grad()
    def calibrate_recall(self, latents: Tensor, images: Tensor) -> None:
        """Readies `read_sketch` by least squares, with shrunk frames for sketches."""
        colours = ((functional.avg_pool2d(images[:, :, :VIEW_HEIGHT], PIXEL) + 1) / 2).sqrt()
        sketches = functional.pad(colours.permute(0, 2, 3, 1), (0, 1), value=torch.inf)
        given, wanted = (each[:, :VIEW_ROWS].flatten(0, 2) for each in (windows(sketches), latents.permute(0, 2, 3, 1)))
        spread = given.T @ given / len(given) + 0.01 * torch.eye(WINDOW_SIZE, device=given.device)
        self.read_sketch.weight.mul_(0.2)
        self.read_sketch.weight[-latents.shape[1] :] = torch.linalg.solve(spread, given.T @ wanted / len(given)).T

    @torch.no_grad()
    def calibrate(self, latents: Tensor, images: Tensor) -> None:
        """Readies new weights for an autoencoder, from some frames and their latents.

        The estimate starts as the mean frame, to which a quarter's features add its colour and its slopes of luma.
        """
        self.warp.fit(latents, images)
        channels, half = latents.shape[1], SIDE // 2
        self.cell_places[..., -channels:] = latents.mean(0).permute(1, 2, 0)
        slopes = torch.linspace(-1, 1, half)
        patterns = torch.zeros(_FEATURES, half, half, 3)
        patterns[:3], patterns[3], patterns[4] = (
            torch.eye(3)[:, None, None],
            slopes[:, None] / 3,
            slopes[:, None, None] / 3,
        )
        direct = self.read_state.weight[-channels:]
        direct.mul_(0.3)
        for quarter in range(4):
            pixels, (row, column) = torch.zeros(_FEATURES, SIDE, SIDE, 3), divmod(quarter, 2)
            pixels[:, row * half :, column * half :][:, :half, :half] = patterns * _COLOUR_A_FEATURE
            first = (FIRST_QUARTER + quarter) * _FEATURES
            direct[:, first : first + _FEATURES] += (pixels.flatten(1).to(direct) @ self.warp.to_latents).T

    def packing_steps(self) -> dict[str, float]:
        """A power of two, so that a table which has been loaded is stored again as it was."""
        return {"table": 2.0 ** round(math.log2(self.table.detach().float().square().mean().sqrt() / _LEVELS_A_SPREAD))}

    def keys_and_values(self, latents: Tensor) -> Tensor:
        """What the cache holds of these frames. All blocks share it, so it costs no pass through them."""
        return self.to_cache(_patches(latents.permute(0, 2, 3, 1), _CACHED_PATCH))

    def read(
        self, vector: Tensor, entries: Tensor, weights: Tensor, numbers: Tensor, sketches: Tensor
    ) -> tuple[Tensor, Tensor]:
        """What the state or the belief alone says: each cell's features, and an estimate of its latents."""
        features = functional.embedding_bag(
            entries.view(-1, CORNERS), self.table, per_sample_weights=weights.view(-1, CORNERS), mode="sum"
        )
        surfaces, actor, weapon = features.view(*numbers.shape[:3], -1).split(
            [ACTOR_GROUP * _FEATURES, _FEATURES, _FEATURES], 3
        )
        # The last feature of an actor or a weapon says how much of what lies behind it shows through.
        past_actor, past_weapon = (1 - each[..., -1:].tanh() for each in (actor, weapon))
        read = self.read_state(
            torch.cat([surfaces * (past_actor * past_weapon), actor * past_weapon, weapon, numbers], 3)
        )
        if sketches.numel():
            read = torch.addcmul(read, self.read_sketch(windows(sketches)), past_weapon)
        cells, direct = (read + self.cell_places).split([self.estimate.in_features, self.estimate.out_features], 3)
        # A flash fades every cell alike, towards one colour.
        gain, tint = self.flash(vector[:, _EFFECTS])[:, None, None].float().split([1, COLOURS], 3)
        plain = direct + self.estimate(_activated(cells))
        from_state = torch.addcmul(functional.pad(4 * tint, (0, plain.shape[3] - COLOURS)), plain, 1 + gain)
        return cells, from_state

    def prepare(self, given: Given) -> Prepared:
        cells, from_state = self.read(given.vector, given.entries, given.weights, given.numbers, given.sketches)
        last, before_last = (each.permute(0, 2, 3, 1) for each in (given.last, given.before_last))
        moved, expected = self.warp(last, given.flows[..., :2]), self.warp(before_last, given.flows[..., 2:])
        hints = flow_hints(last[..., :1], expected[..., :1], given.numbers[..., PARALLAX:])
        past = torch.cat([moved, last, last - expected, from_state, hints], 3)
        return Prepared(given, cells + self.read_past(past), from_state)

    def forward(self, noisy: Tensor, sigma: Tensor, prepared: Prepared) -> tuple[Tensor, Tensor]:
        """Returns the clean latents, and the last frame's as it has moved them.

        They and `noisy` are (batch, channels, ROWS, COLUMNS), and `sigma` is (batch,).
        """
        given, channels, width = prepared.given, noisy.shape[1], self.to_tokens.out_features
        noisy, spread = noisy.permute(0, 2, 3, 1), (sigma.square() + _SIGNAL**2).sqrt().view(-1, 1, 1, 1)
        trust = (_SIGNAL / spread).square()  # the share of the noisy frame in the best linear estimate
        vector, own = given.vector.tensor_split([len(GLOBALS)], 1)
        first = self.embed[0](torch.cat([vector, sigma.log()[:, None] / 4, trust.view(-1, 1)], 1))
        embedding = self.embed[1:](first + own @ self.embed_own if self.config.own_fields else first)
        sizes = [width] * 4 * len(self.blocks) + [self.write.in_features] * 3
        *modulation, early, scale, shift = self.modulate(embedding)[:, None].split(sizes, 2)

        cells = prepared.cells + self.read_noisy(noisy / spread) + early[:, None]
        tokens = self.to_tokens(_patches(_activated(cells), _PATCH)) + self.token_places
        past = (given.cache + self.cached_places).flatten(1, 2).unflatten(2, (2, -1, _HEAD_WIDTH))
        for number, block in enumerate(self.blocks):
            tokens = block(tokens, past, modulation[4 * number :][:4])
        cells = cells + _unpatched(self.to_cells(functional.layer_norm(tokens, (width,))), _PATCH)
        cells = cells + self.blend(_activated(cells).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        written = self.write(_activated(_modulated(cells, scale[:, None], shift[:, None] / 4))).float()

        fresh, keeps, flow, nearer, stays, keeps_noisy = written.split([channels, channels, 2, 1, 1, 1], 3)
        last, flow = (
            given.last.permute(0, 2, 3, 1),
            given.flows[..., :2] + _FLOW_GAIN * (flow + nearer * given.numbers[..., PARALLAX:]),
        )
        earlier = (moved := self.warp(last, flow)).lerp(last, (2 * stays - 2).sigmoid())
        # It starts by trusting the state where that says what a cell shows, and its history elsewhere.
        keeps = (2 * keeps + 3 - 4 * given.numbers[..., IS_GIVEN, None]).sigmoid() * given.vector[
            :, _HAS_PAST, None, None
        ]
        clean = (prepared.from_state.lerp(earlier, keeps) + fresh).lerp(noisy, (keeps_noisy + 2).sigmoid() * trust)
        if given.sketches.numel():
            # A belief knows nothing of the counters. Copied through the network, the bar would be noise in a minute.
            is_held = (given.sketches[:, :1, :1, 3:] > 0) & (given.vector[:, _HAS_PAST, None, None] > 0)
            clean = torch.cat([clean[:, :VIEW_ROWS], last[:, VIEW_ROWS:].where(is_held, clean[:, VIEW_ROWS:])], 1)
        return clean.clamp(-_LIMIT, _LIMIT).permute(0, 3, 1, 2), moved.permute(0, 3, 1, 2)


def _activated(cells: Tensor) -> Tensor:
    return functional.leaky_relu(cells, _SLOPE)


def _modulated(tokens: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    return torch.addcmul(shift, functional.layer_norm(tokens, tokens.shape[-1:]), 1 + scale)


def _patches(cells: Tensor, patch: tuple[int, int]) -> Tensor:
    """From (batch, ROWS, COLUMNS, numbers) to (batch, tokens, numbers)."""
    return cells.unflatten(2, (-1, patch[1])).unflatten(1, (-1, patch[0])).transpose(2, 3).flatten(3).flatten(1, 2)


def _unpatched(tokens: Tensor, patch: tuple[int, int]) -> Tensor:
    blocks = tokens.unflatten(2, (*patch, -1)).unflatten(1, (ROWS // patch[0], -1))
    return blocks.transpose(2, 3).flatten(3, 4).flatten(1, 2)
