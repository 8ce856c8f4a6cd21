"""The painter's examples: crops of its own rollouts through recordings, and flat views that cover all of the art."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from logic.wad.art import Art
from logic.world.camera import FOCAL_X, HEIGHT, PIXEL_ASPECT, VIEW_HEIGHT, WIDTH
from renderer.appearance.look_up import Appearance
from renderer.appearance.memory import SurfaceMemory
from renderer.conditions.grounding import Grounding
from renderer.gbuffer.pixels import PIXEL, SHADES, GBuffer, PixelClass, texels_of
from renderer.gbuffer.status_bar import FACE_COLUMNS
from renderer.models.painter.cells import is_weapon
from renderer.models.painter.conditions import SPEC, flat_pixels, noise_offset
from renderer.models.painter.layout import CELL_AT, NOISE_BANK, Layout, locate
from renderer.models.painter.model import PainterModel
from renderer.stream import draw_frames
from training.train.dataset import RecordingDataset

SIZE, CROPS_A_CLIP = 32, 32
_OWN_FRAMES = (0, 0, 1, 1, 1, 2, 3, 6)  # how many frames the painter draws before the one that is scored
_REMEMBERS, _SHOWN = 0.3, 3  # the share of clips that were shown real frames, and how many
_TICS_AGO = (1, 3, 8, 20, 50)  # how long before the clip those were
_REAL_HISTORY = {True: 0.2, False: 0.1}  # the share that starts from a real frame, with a memory and without
_ON_ACTORS, _ON_SEE_THROUGH = 0.2, 0.1  # the shares of crops that are aimed at these, where there are any
_NEAR = 80.0  # map units, within which a wall's texels are twice a pixel's size
_SMALL_MEMORY = 1 << 14  # tiles
_WITH_SPRITE, _WITH_GLYPH, _LIT_DIMLY, _ZOOMED = 0.35, 0.05, 0.8, 0.4  # shares of the flat views


class Crop(NamedTuple):
    pixels: NDArray[np.uint8]
    places: NDArray[np.int32]
    vector: NDArray[np.float32]
    noise_offset: int
    target: NDArray[np.uint8]
    weights: NDArray[np.float32]  # of each pixel's error


def rollout_crops(
    dataset: RecordingDataset, models: dict[Art, PainterModel], random: np.random.Generator
) -> Iterator[Crop]:
    """Plays one short clip through the code that plays the game, and cuts crops from its last frame."""
    episode, end = dataset.pick(random, weighted=True)
    first, model = end - int(random.choice(_OWN_FRAMES)), models[episode.art]
    stream = dataset.stream(episode, model, Grounding.GEOMETRY, random)
    stream.seed, remembers = int(random.integers(1 << 32)), random.random() < _REMEMBERS
    if remembers:
        stream.memory = SurfaceMemory(episode.art, _SMALL_MEMORY)
        for ago in random.choice(_TICS_AGO) + 2 * np.arange(_SHOWN):
            dataset.show(stream, episode, max(first - int(ago), 0))
        stream.history.clear()
    if random.random() < _REAL_HISTORY[remembers]:
        dataset.show(stream, episode, first - 1)
    for index in range(first, end + 1):
        (drawing,) = draw_frames([stream], [dataset.tic(episode, index)])
    gbuffer, given = drawing.gbuffer, drawing.conditions
    places = locate(gbuffer.pixels, gbuffer.behind, model.own_pictures().layout)
    weights = _weights(gbuffer.pixels, places)
    weights[VIEW_HEIGHT:, FACE_COLUMNS] = 0  # the engine rolls dice for where the face looks
    target = episode.frame(end)
    for window in _windows(gbuffer, random):
        inputs = given.pixels[window].copy(), places[window].copy(), given.vector, noise_offset(stream.seed)
        yield Crop(*inputs, target[window].copy(), weights[window].copy())


class FlatViews:
    """Shows learned materials from straight ahead, so that rare art is trained as well as common art."""

    def __init__(self, art: Art, learned: Appearance, layout: Layout) -> None:
        self._art, self._learned, self._layout = art, learned, layout
        spaces, areas = np.array([space for space, _ in art.names]), art.shapes["width"] * art.shapes["height"]
        # A large picture is shown more often than a small one, but not in proportion.
        self._chances = {
            kind: np.cumsum(np.isin(spaces, names) * learned.known * areas**0.4)
            for kind, names in (
                (PixelClass.WALL, ["wall", "flat"]),
                (PixelClass.ACTOR, ["sprite"]),
                (PixelClass.STATUS_BAR, ["glyph"]),
            )
        }

    def crop(self, random: np.random.Generator) -> Crop:
        """A wall, with a sprite or a glyph over it now and then."""
        view, chance = np.zeros((SIZE, SIZE), PIXEL), random.random()
        view["shade"] = random.integers((26, SHADES)).min() * (random.random() < _LIT_DIMLY)
        over = [PixelClass.ACTOR] * (chance < _WITH_SPRITE) + [PixelClass.STATUS_BAR] * (chance > 1 - _WITH_GLYPH)
        for kind in (PixelClass.WALL, *over):
            if total := self._chances[kind][-1]:
                self._draw(view, int(np.searchsorted(self._chances[kind], (1 - random.random()) * total)), kind, random)
        learned, places = self._learned, locate(view, view, self._layout)
        target = learned.colours[view["shade"], learned.codes[texels_of(view, learned.shapes)]]
        pixels, vector = flat_pixels(view["kind"], view["shade"], view["depth"]), np.zeros(SPEC.vector_size, np.float32)
        return Crop(pixels, places, vector, int(random.integers(NOISE_BANK)), target, _weights(view, places))

    def _draw(self, view: NDArray[np.void], material: int, kind: PixelClass, random: np.random.Generator) -> None:
        mask, is_sprite = self._art.mask(material), kind == PixelClass.ACTOR
        kind = PixelClass.WEAPON if is_sprite and is_weapon(self._art.names[material][1]) else kind
        is_overlay, size = kind > PixelClass.ACTOR, np.array(mask.shape)
        scale = random.uniform(0.15, 1.3) if not is_overlay and random.random() < _ZOOMED else 1.0  # texels a pixel
        corner = random.normal(size / 2, size / 4) - SIZE / 2 * scale if is_sprite else random.integers(size)
        steps = scale / (1 if kind == PixelClass.STATUS_BAR else PIXEL_ASPECT), scale
        v, u = ((np.indices(view.shape)[axis] * steps[axis] + corner[axis]).astype(int) % size[axis] for axis in (0, 1))
        fields = {"material": material, "u": u, "v": v, "kind": kind, "depth": 0 if is_overlay else FOCAL_X * scale}
        for name, values in (fields | ({"shade": 0} if kind == PixelClass.STATUS_BAR else {})).items():
            view[name] = np.where(mask[v, u], values, view[name])


def _weights(pixels: NDArray[np.void], places: NDArray[np.int32]) -> NDArray[np.float32]:
    """Monsters and near walls are what a player looks at. What has no cell cannot be learned."""
    is_near = (pixels["kind"] == PixelClass.WALL) & (pixels["depth"] < _NEAR)
    return ((1 + 2 * (pixels["kind"] == PixelClass.ACTOR) + is_near) * (places[..., CELL_AT] > 0)).astype(np.float32)


def _windows(gbuffer: GBuffer, random: np.random.Generator) -> Iterator[tuple[slice, slice]]:
    actors, see_through = np.argwhere(gbuffer.pixels["kind"] == PixelClass.ACTOR), np.argwhere(gbuffer.pixels["style"])
    for chance in random.random(CROPS_A_CLIP):
        aims = actors if chance < _ON_ACTORS else see_through if chance > 1 - _ON_SEE_THROUGH else ()
        centre = aims[random.integers(len(aims))] if len(aims) else random.integers((HEIGHT, WIDTH))
        top, left = (centre - SIZE // 2).clip(0, (HEIGHT - SIZE, WIDTH - SIZE))
        yield np.s_[top : top + SIZE, left : left + SIZE]
