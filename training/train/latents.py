"""Fits the painter's latents to new art: gradient descent through its frozen networks, from the encoder's latents."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from tqdm import tqdm

from logic.wad.art import Art
from logic.world.camera import FOCAL_X
from renderer.appearance.embedding import TexelEmbedding
from renderer.appearance.look_up import Appearance
from renderer.gbuffer.pixels import PixelClass
from renderer.models.painter.cells import Cells, cell_size, class_of, grid_lengths, sizes_of_cells
from renderer.models.painter.conditions import SPEC, flat_pixels, pixel_inputs
from renderer.models.painter.layout import CELL_AT, PLACE, POSITION, position_in_cell
from renderer.models.painter.network import CELL, LATENT_LEVELS, Painter
from renderer.models.sampling import PURE_NOISE

_STEPS, _RATE = 12, 0.04
_SHADES = (0, 16, 8, 12)  # the steps take turns at these, since Doom's palette changes a hue as it darkens it
_CONTRAST = 0.65  # the weight of local contrast, without which the fit would gain its PSNR by blurring
_BATCH = 256  # cells, whose activations stay in the cache
_CLEAR = -1


def fit_latents(painter: Painter, art: Art, learned: TexelEmbedding) -> dict[int, NDArray[np.int8]]:
    """By hash, the latent at each place of the grid of each material of `art` that `learned` has the texels of."""
    appearance, codes = Appearance(art, learned), learned.by_hash()
    materials = {int(art.hashes[each]): each for each in np.flatnonzero(appearance.known).tolist()}
    cells = Cells.of(
        (appearance.picture(each), art.mask(each), cell_size(*art.names[each])) for each in materials.values()
    )
    grids = np.split(cells.grids, np.cumsum(grid_lengths(cells.shapes)))
    texels, kinds = np.full(cells.pictures.shape[:3], _CLEAR, np.int16), np.zeros(len(cells.pictures), np.uint8)
    for (identity, material), grid, (width, height, size) in zip(materials.items(), grids, cells.shapes, strict=False):
        v, u = np.nonzero(art.mask(material))
        at = grid.reshape(-(-height // size), -1)[v // size, u // size]
        texels[at, v % size, u % size], kinds[at] = codes[identity][v * width + u], class_of(*art.names[material])
    latents, sizes = cells.encode(painter), sizes_of_cells(cells.shapes, cells.grids, len(texels))
    for first in tqdm(range(1, len(latents), _BATCH), "fitting the painter", leave=False, disable=None):
        part = slice(first, first + _BATCH)
        latents[part] = _fit(painter, latents[part], sizes[part], kinds[part], texels[part], learned.colours)
    return {identity: latents[grid] for identity, grid in zip(materials, grids, strict=False)}


def _fit(
    painter: Painter,
    start: NDArray[np.int8],
    sizes: NDArray[np.int32],
    kinds: NDArray[np.uint8],
    texels: NDArray[np.int16],
    colours: NDArray[np.uint8],
) -> NDArray[np.int8]:
    """No layer mixes pixels, so each cell is fitted by itself. A small cell fills a corner of its `texels`."""
    (v, u), size, places = np.indices((CELL, CELL)), sizes[:, None, None], np.zeros((*texels.shape, PLACE), np.int32)
    places[..., CELL_AT] = np.arange(len(start))[:, None, None]
    places[..., POSITION] = position_in_cell(u, v, size)
    kind, is_opaque = np.broadcast_to(kinds[:, None, None], texels.shape), torch.from_numpy(texels != _CLEAR)
    views = []
    for shade in _SHADES:
        shades = shade * (kind != PixelClass.STATUS_BAR)
        pixels = flat_pixels(kind, shades, FOCAL_X * (kind <= PixelClass.ACTOR))
        views.append(
            (torch.from_numpy(pixels).flatten(0, 2)[None], torch.from_numpy(colours[shades, texels]) / 127.5 - 1)
        )
    located, latents = torch.from_numpy(places).flatten(0, 2)[None], torch.tensor(start / np.float32(LATENT_LEVELS))
    adam, generator = torch.optim.Adam([latents.requires_grad_()], betas=(0.7, 0.95)), torch.Generator().manual_seed(0)
    for step in range(_STEPS):
        fields, target = views[step % len(views)]
        features = painter.decode(latents, torch.from_numpy(sizes))
        inputs = pixel_inputs(painter, fields, located, features, (latents[:, :3].detach() + 1) / 2)
        noise = PURE_NOISE * torch.randn(1, texels.size, 3, generator=generator)
        drawn = painter(noise, torch.full((1,), PURE_NOISE), inputs, torch.zeros(1, SPEC.vector_size))
        latents.grad = torch.autograd.grad(_loss(drawn.view_as(target), target, is_opaque), latents)[0]
        latents.grad[:, :3] = 0  # they stay the cell's mean colour
        adam.param_groups[0]["lr"] = _RATE * (1 - step / _STEPS)
        adam.step()
        latents.data.clamp_(-1, 1)
    return (latents.detach() * LATENT_LEVELS).round().to(torch.int8).numpy()


def _loss(drawn: Tensor, target: Tensor, is_opaque: Tensor) -> Tensor:
    """Each cell's root mean squared error, and the error in the size of its steps from texel to texel."""
    both = torch.stack([drawn.where(is_opaque[..., None], target), target])
    loss = ((both[0] - both[1]).square().mean((1, 2, 3)) + 1e-6).sqrt()
    for axis in (1, 2):
        pairs = is_opaque.narrow(axis, 1, CELL - 1) & is_opaque.narrow(axis, 0, CELL - 1)
        ours, true = (both.mean(4).diff(dim=axis + 1).abs() * pairs).mean((2, 3))
        loss = loss + _CONTRAST * (ours - true).abs() / 2
    return loss.sum()
