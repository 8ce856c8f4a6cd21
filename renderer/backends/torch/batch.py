"""The tensors that a batch of games keeps on the device, and the frame that is drawn from them."""

from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from logic.world.camera import HEIGHT, VIEW_HEIGHT, WIDTH
from logic.world.state import Style
from renderer.backends.torch.appearance import Appearances
from renderer.backends.torch.gbuffers import WORDS, GBuffers, by_game
from renderer.backends.torch.graph import as_graph
from renderer.backends.torch.memory import Memories
from renderer.backends.torch.repair import Counters, disagrees
from renderer.backends.torch.reprojection import ROWS_BEFORE_ACTORS, reproject
from renderer.conditions.builder import HALF_NEAR
from renderer.conditions.channels import ON
from renderer.conditions.vector import VECTOR_SIZE
from renderer.gbuffer.pixels import PixelClass
from renderer.models.blend.sampler import Sampler, noise_at


class Told(IntEnum):
    """The columns of `Batch.told`. Each cell's choice on the status bar follows them."""

    NOISE = 0  # where its noise starts
    HAS_PAST = 1
    HAS_GEOMETRY = 2
    HAS_MATERIALS = 3
    RECALLS = 4
    REMEMBERS = 5
    REMEMBERS_ALL = 6  # also where it had an appearance
    TRUSTS_MEMORY = 7  # recovery compares with what the denoiser was given, not with what was learned
    REPAIRS = 8
    IS_PLAIN = 9


class Drawn(NamedTuple):
    frames: Tensor
    conditions: Tensor
    verdicts: Tensor  # for each game: whether a surface is unknown; whether the picture is lost; each wrong cell


class Batch:
    def __init__(
        self,
        sampler: Sampler,
        appearances: Appearances,
        counters: Counters | None,
        memories: Memories | None,
        shape: tuple[int, int, int],
        precision: torch.dtype,
    ) -> None:
        """`shape` is the games, the most actors in one, and the cells of a status bar."""
        (games, actors, cells), device = shape, sampler.device
        self._sampler, self._counters, self._precision = sampler, counters, precision
        self.appearances, self.memories = appearances, memories

        def zeros(*size: int, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.zeros(games, *size, dtype=dtype, device=device)

        self.gbuffers, self.behind, self.old_gbuffers = (
            zeros(HEIGHT, WIDTH, WORDS, dtype=torch.int32) for _ in range(3)
        )
        self.last, self.before_last = (zeros(HEIGHT, WIDTH, 3, dtype=torch.uint8) for _ in range(2))
        self.vectors, self.headings, self.motion = zeros(VECTOR_SIZE), zeros(2), zeros(ROWS_BEFORE_ACTORS + actors, 3)
        self.told = zeros(len(Told) + cells, dtype=torch.int64)
        self.draw = as_graph(self._draw, device)  # now, while there is no history for its warm-up to spoil

    def _draw(self) -> Drawn:
        """Also makes the frames the history of the next."""
        now, told = GBuffers.of(self.gbuffers), self.told.bool().unbind(1)
        in_view = torch.arange(HEIGHT, device=self.last.device)[:, None] < VIEW_HEIGHT
        learned, learned_lit, learned_unlit = self.appearances.look_up(now)
        has_materials = by_game(told[Told.HAS_MATERIALS])
        unknown = (~learned & (now.kind < PixelClass.ACTOR)).flatten(1).any(1) | ~told[Told.HAS_MATERIALS]
        known, bar_known = learned & has_materials & in_view, learned & has_materials & ~in_view
        lit, unlit, remembered = _where(known, learned_lit), _where(known, learned_unlit), torch.zeros_like(now.shade)
        if self.memories:
            recalled = self.memories.recall(
                now, by_game(told[Told.RECALLS] & unknown) & ~known, self.appearances.relight
            )
            scale, old_lit, old_unlit = map(_with_bar, (recalled[0] + 1, *recalled[1:]))
            known, lit, unlit = known | (scale > 0), lit | old_lit, unlit | old_unlit
            remembered = (128 * scale).clamp(max=ON)
        is_clear = now.style != Style.SOLID
        behind = _where(
            is_clear & has_materials, self.appearances.look_up(GBuffers.of(_where(is_clear, self.behind)))[1]
        )
        has_past, has_geometry = by_game(told[Told.HAS_PAST]), by_game(told[Told.HAS_GEOMETRY])
        last, before_last = _where(has_past, self.last), _where(has_past, self.before_last)
        moved, tracked = reproject(last, GBuffers.of(self.old_gbuffers), now, self.motion, self.appearances.relight)
        tracked = tracked & has_past & has_geometry
        colours = [lit, unlit, behind, _where(bar_known, learned_unlit), moved.where(tracked[..., None], last), last]
        masks = [ON * known, ON * bar_known, remembered, ON * (tracked | (has_past & has_geometry & ~in_view))]
        if self._sampler.denoiser.config.context < 2:
            before_last = torch.zeros_like(before_last)
        pixels = torch.cat([*colours, before_last, _as_channels(masks), _where(has_geometry, self._geometry(now))], -1)

        frames = self._sample(pixels)
        wrong = torch.zeros_like(self.told[:, len(Told) :], dtype=torch.bool)
        if self._counters:
            truth = learned_unlit[:, VIEW_HEIGHT:], self.told[:, len(Told) :]
            wrong = self._counters.repair(frames, *truth, told[Told.IS_PLAIN], told[Told.REPAIRS])
        trusts = by_game(told[Told.TRUSTS_MEMORY])
        lost = disagrees(frames, lit.where(trusts[..., None], learned_lit), known.where(trusts, learned))
        if self.memories:
            writers = told[Told.REMEMBERS] & (unknown | told[Told.REMEMBERS_ALL])
            self.memories.remember(frames, now, writers, by_game(told[Told.REMEMBERS_ALL]) | ~known)
        self.before_last.copy_(self.last.where(has_past[..., None], frames))
        self.last.copy_(frames)
        self.old_gbuffers.copy_(self.gbuffers)
        return Drawn(frames, pixels, torch.cat([unknown[:, None], lost[:, None], wrong], 1))

    def _geometry(self, now: GBuffers) -> Tensor:
        cos, sin = map(by_game, self.headings.unbind(1))
        styles = [ON * (now.style == style) for style in Style if style != Style.SOLID]
        nearness, aside = ON * HALF_NEAR / (HALF_NEAR + now.depth), 128 + now.normal_x * sin - now.normal_y * cos
        return _as_channels(
            [*styles, nearness, ON - 8 * now.shade, 36 * (now.kind.int() + 1), aside, 128 + now.normal_z.int()]
        )

    def _sample(self, pixels: Tensor) -> Tensor:
        images, conditions, vectors = noise_at(self.told[:, Told.NOISE]), pixels.float(), self.vectors
        for sigma, lower in pairwise(self._sampler.sigmas):
            # A cached half-precision copy of a weight would be freed while the graph still reads it.
            with torch.autocast(
                pixels.device.type, self._precision, self._precision != torch.float32, cache_enabled=False
            ):
                clean = self._sampler.denoiser(images, vectors.new_full((len(vectors),), sigma), conditions, vectors)
            images = clean.lerp(images, lower / sigma) if lower else clean  # Euler's step
        return (images * 127.5 + 128).clamp(0, 255).to(torch.uint8).permute(0, 2, 3, 1).contiguous()


def _where(mask: Tensor, channels: Tensor) -> Tensor:
    return channels * mask[..., None]


def _as_channels(planes: list[Tensor]) -> Tensor:
    return torch.stack([plane.to(torch.uint8) for plane in planes], -1)


def _with_bar(view: Tensor) -> Tensor:
    return functional.pad(view, [0, 0] * (view.dim() - 2) + [0, HEIGHT - VIEW_HEIGHT])
