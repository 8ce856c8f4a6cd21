"""Gives a level's unknown surfaces, or all its scenery, tiles from the dreamer. A seed and the material fix each."""

import contextlib
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache, partial

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path
from torch import Tensor
from tqdm import tqdm

from logic.io.errors import UserError
from logic.io.files import make_folder, replacing
from logic.wad.art import NO_MATERIAL, Art
from logic.wad.level import Level
from logic.world.decor import MAX_MATERIALS, Decor
from renderer.appearance.figures import plain_figure
from renderer.appearance.look_up import Appearance
from renderer.appearance.palette import Palette, Surface, TexelPalette, palette_of
from renderer.appearance.roles import is_scenery, telling_materials
from renderer.appearance.steering import steered_tile
from renderer.gbuffer.rasterizer import Rasterizer
from renderer.models.dreamer.copies import nearest_tile, spectra_of
from renderer.models.dreamer.network import LatentDreamer
from renderer.models.dreamer.tiles import TILE, to_picture
from renderer.models.folder import Model

Progress = Callable[[list[int]], Iterable[int]]  # hands the materials back, showing how far it has come
_RECIPE = 3  # of the cache; raise it when the same weights would give other tiles
_MAX_LIKENESS, _MAX_DRAWS = 0.75, 4  # a dream that correlates more with an exemplar is drawn again


def show_progress(materials: list[int]) -> Iterable[int]:
    return tqdm(materials, "dreaming", unit="tile", leave=False)


class Dreams:
    def __init__(
        self, model: Model, art: Art, learned: Appearance, known: NDArray[np.bool_], rasterizer: Rasterizer
    ) -> None:
        self._known = known
        self._model, self._art, self._learned, self._rasterizer = model, art, learned, rasterizer
        self._steered = lru_cache(2 * MAX_MATERIALS)(partial(steered_tile, model))
        # The latest appearances are kept, so that one which was made ahead, on another thread, is not made again.
        self._covered: tuple[object, Appearance] | None = None
        self._decorated = lru_cache(2)(self._with_steered_tiles)

    def cover(
        self,
        level: Level,
        dream: int | None,
        progress: Progress = show_progress,
        added: Iterable[int] = (),
        rerolls: Mapping[int, int] | None = None,
        prompted: Appearance | None = None,
    ) -> Appearance:
        """What `level` looks like. Without a `dream`, only what was never learned is dreamed, from seed 0.

        `added` are materials that the map did not begin with, and `rerolls` gives some materials seeds of their own.
        `prompted` is the learned appearance with picture prompts, which then need no dream.
        """
        base, known = (prompted, prompted.known) if prompted else (self._with_figures, self._known)
        if self._model.dreamer is None:
            if dream is not None:
                raise UserError("This model has no dreamer, so it cannot dream. Train one with --dream-steps.")
            return base
        art, surfaces = self._art, self._surfaces(level, added)
        # A pinned dream is dreamed again, since its picture in the WAD has only Doom's colours.
        wanted = {each for each in surfaces if not (self._known if each in art.pins else known)[each]}
        wanted |= surfaces & art.pins.keys() & {*(rerolls or ())}
        if dream is not None:
            wanted |= {material for material in surfaces - telling_materials(art, level) if is_scenery(art, material)}
        folder = user_cache_path("hybrid-doom") / "dreams" / f"{self._model.identity}-{_RECIPE}"
        chosen = art.pins | dict(rerolls or {})
        seeds = {material: chosen.get(material, dream or 0) for material in sorted(wanted)}
        paths = {material: folder / f"{seed}/{self._file_name(material)}" for material, seed in seeds.items()}
        if (covered := self._covered) and covered[0] == (base, paths):
            return covered[1]
        tiles = {
            material: np.fromfile(path, np.uint8).reshape(TILE, TILE, 3)
            for material, path in paths.items()
            if path.is_file() and path.stat().st_size == 3 * TILE**2
        }
        missing = [material for material in paths if material not in tiles]
        for material in progress(missing) if missing else ():
            tiles[material] = self.tile(seeds[material], material)
            with contextlib.suppress(OSError, UserError):  # a home folder that cannot be written only costs time
                make_folder(paths[material].parent)
                with replacing(paths[material]) as temporary:
                    tiles[material].tofile(temporary)
        if not tiles:
            return base
        self._covered = covered = (base, paths), base.with_tiles(tiles)
        return covered[1]

    def decorate(self, appearance: Appearance, decor: Decor) -> Appearance:
        """With the tiles of its materials from words and pictures."""
        return self._decorated(appearance, decor.materials) if decor.materials else appearance

    def tile(self, seed: int, material: int) -> NDArray[np.uint8]:
        """In RGB. Tiles are sampled one at a time: in a batch, rounding would make each depend on the others."""
        dreamer, identity = self._model.dreamer, self._identity(material)
        assert dreamer is not None
        random = np.random.default_rng([seed, identity % 2**64])
        for _ in range(_MAX_DRAWS):
            statistics = self._palette.statistics(seed, identity, self._surface(material), random)
            tile = to_picture(dreamer.sample(statistics, random))
            if self._exemplar_spectra is None or nearest_tile(tile, self._exemplar_spectra)[0] < _MAX_LIKENESS:
                break
        return tile

    def _with_steered_tiles(self, appearance: Appearance, materials: tuple[tuple[str, str], ...]) -> Appearance:
        tiles = [self._steered(text, not path.startswith(("walls", "sides"))) for path, text in materials]
        return appearance.with_tiles(dict(zip(self._art.spares, tiles, strict=False)))

    def _identity(self, material: int) -> int:
        """A pinned material keeps the identity that it was dreamed with, before it had a picture."""
        art = self._art
        return int(art.hashes[art.stand_in(*art.names[material]) if material in art.pins else material])

    def _surface(self, material: int) -> Surface:
        namespace, name = self._art.names[material]
        return "flat" if namespace == "flat" else "sky" if "SKY" in name and material not in self._art.pins else "wall"

    def _file_name(self, material: int) -> str:
        return f"{self._surface(material)}-{self._identity(material) % 2**64:016x}"

    def _surfaces(self, level: Level, added: Iterable[int]) -> set[int]:
        """Every wall, flat and sky that the level can show, switched and animated ones too."""
        art, (walls, flats) = self._art, self._rasterizer.materials(level)
        used = {*walls.ravel().tolist(), *flats.ravel().tolist(), art.surface("wall", level.info.sky), *added}
        used = {material for material in used if material > NO_MATERIAL}
        used |= {art.switched(material) for material in used}
        return used | art.cycles.frames_of(used)

    @cached_property
    def _with_figures(self) -> Appearance:
        art, learned = self._art, self._learned
        sprites = (each for each in np.flatnonzero(art.learnable & ~self._known) if art.names[each][0] == "sprite")
        figures = {int(sprite): plain_figure(art, int(sprite)) for sprite in sprites}
        return learned.with_tiles(figures) if figures else learned

    @cached_property
    def _exemplar_spectra(self) -> Tensor | None:
        dreamer = self._model.dreamer
        has_exemplars = isinstance(dreamer, LatentDreamer) and dreamer.config.exemplar_count
        return spectra_of(dreamer.exemplars()) if dreamer and has_exemplars else None

    @cached_property
    def _palette(self) -> Palette | TexelPalette:
        return palette_of(self._model)
