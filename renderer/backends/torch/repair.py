"""`renderer.repair`, for a batch on the device."""

import torch
from torch import Tensor

from logic.world.camera import VIEW_HEIGHT
from renderer.backends.torch import graph
from renderer.gbuffer.tensors import by_game
from renderer.repair.counters import FAINTEST, STRONGEST, WORN, CounterRepair
from renderer.repair.recovery import BLOCK, MIN_BLOCKS, MIN_CONTRAST, MIN_CORRELATION


class Counters:
    """Repairs the status bars of `frames` in place. A bar is a row of pixels here, (pixels, 3)."""

    def __init__(self, repair: CounterRepair, frames: Tensor) -> None:
        device, self._frames = frames.device, frames
        templates, background, fixed, boxes, tolerances = repair.tables()
        self._templates = torch.tensor(templates, device=device).flatten(1, 2).float()
        self._fixed = torch.tensor(fixed, device=device).flatten().nonzero()[:, 0]
        plain = torch.tensor(background, device=device).flatten(0, 1)[self._fixed].float()
        self._mean, self._plain = plain.mean(0), plain - plain.mean(0)
        self._boxes = torch.tensor(boxes, device=device).flatten(1)  # (cells, pixels)
        self._in_box, self._tolerances = self._boxes.T.float(), torch.tensor(tolerances.T, device=device).float()
        # The host fills these. No game is `wanted` yet, so the graph's warm-up changes no frame.
        self.wanted, self.is_plain = torch.zeros(2, len(frames), dtype=torch.bool, device=device)
        self.truth = torch.zeros(len(frames), len(boxes), dtype=torch.int64, device=device)  # each cell's choice
        self.true_bars = torch.zeros_like(frames[:, VIEW_HEIGHT:])
        self.repair = graph.as_graph(self._repair, device)

    def _repair(self) -> Tensor:
        """Returns which cells were wrong."""
        frames, true_bars, truth, plain, wanted = self._frames, self.true_bars, self.truth, self.is_plain, self.wanted
        bars = frames[:, VIEW_HEIGHT:].flatten(1, 2)
        drawn, (gain, offset, is_worn) = bars.float(), self._fit_flash(bars, plain)
        gain, offset = by_game(gain.where(~is_worn, 1)), (offset * ~is_worn[:, None])[:, None]
        errors = (((drawn - offset) / gain)[:, None] - self._templates).square().sum(-1) @ self._in_box
        legible = errors <= self._tolerances  # (games, choices, cells)
        wrong = wanted[:, None] & ~(legible.any(1) & (legible.byte().argmax(1) == truth))
        numbers = torch.arange(1, len(self._boxes) + 1, dtype=torch.uint8, device=frames.device)
        cell = ((wrong * numbers)[..., None] * self._boxes).amax(1).long() - 1  # that redraws each pixel
        choice, pixel = truth.gather(1, cell.clamp(min=0)), torch.arange(bars.shape[1], device=frames.device)
        glyphs = (self._templates[choice, pixel] * gain + offset).round().clamp(0, 255).to(torch.uint8)
        bars.copy_(glyphs.where((cell >= 0)[..., None], true_bars.flatten(1, 2).where(by_game(is_worn & wanted), bars)))
        return wrong

    def _fit_flash(self, bars: Tensor, plain: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        drawn = bars[:, self._fixed].float()
        mean = drawn.mean(1)
        drawn = drawn - mean[:, None]
        gain = (drawn * self._plain).sum((1, 2)) / (self._plain.square().sum() + 1)
        wear = (drawn - by_game(gain) * self._plain).square().mean((1, 2)).sqrt()
        is_tinted = (mean - self._mean).abs().amax(1) > WORN
        is_worn = (gain <= FAINTEST) | (gain >= STRONGEST) | (wear > WORN * gain) | (is_tinted & plain)
        return gain, mean - gain[:, None] * self._mean, is_worn


def disagrees(frames: Tensor, expected: Tensor, known: Tensor) -> Tensor:
    """For each game, whether its frame's coarse layout of light and dark is unlike that of the `expected` colours."""

    def blocks(values: Tensor) -> Tensor:
        tiled = (values * known)[:, :VIEW_HEIGHT].unflatten(2, (-1, BLOCK)).unflatten(1, (-1, BLOCK))
        return tiled.sum((2, 4)).flatten(1)

    pixels = blocks(known.float())
    counted = pixels > BLOCK**2 / 2
    shares = counted / counted.sum(1, keepdim=True).clamp(min=1)
    one, other = (blocks(each.float().mean(-1)) / pixels.clamp(min=1) for each in (frames, expected))
    one, other = (each - (each * shares).sum(1, keepdim=True) for each in (one, other))
    spread, contrast = ((each.square() * shares).sum(1).sqrt() for each in (one, other))
    can_tell = (counted.sum(1) >= MIN_BLOCKS) & (contrast >= MIN_CONTRAST)
    return can_tell & ((one * other * shares).sum(1) <= MIN_CORRELATION * spread * contrast)
