"""From a `WorldState` to a `GBuffer`."""

from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from logic.io.errors import UserError
from logic.wad.art import NO_MATERIAL, Art
from logic.wad.level import Level
from logic.wad.surfaces import SKY_FLAT
from logic.world.camera import HEIGHT, WIDTH
from logic.world.state import Style, WorldState
from logic.world.view import View
from renderer.buffers import Buffers
from renderer.gbuffer.columns import CROSSING, find_crossings
from renderer.gbuffer.coverings import coverings
from renderer.gbuffer.pixels import PIXEL, GBuffer, shade_of
from renderer.gbuffer.scene import OPEN_SKY, Scene, build_scene
from renderer.gbuffer.sprites import draw_actors, draw_glyphs, draw_weapon
from renderer.gbuffer.status_bar import StatusBar
from renderer.gbuffer.surfaces import MIDDLE, draw_surfaces, draw_surfaces_on_all_cores
from renderer.gbuffer.tints import find_tints

_PIXELS = Buffers((HEIGHT, WIDTH), PIXEL)
_USUAL_CROSSINGS = 192  # lines in one column; the table grows for a view that has more
_MAX_MATERIALS = np.iinfo(PIXEL["material"]).max + 1


class Rasterizer:
    """ViZDoom leaves animated walls and flats on their first frame, and skies still.

    `animate=False` does too, to match its pictures.
    """

    name = "numba"
    uses_threads = False  # a forked process, such as a DataLoader's worker, cannot

    def __init__(self, art: Art, animate: bool = True) -> None:
        if len(art.names) > _MAX_MATERIALS:
            raise UserError(
                f"These WADs need {len(art.names):,} materials, and at most {_MAX_MATERIALS:,} can be drawn."
            )
        self.art = art
        self.status_bar = StatusBar(art)
        self._levels: WeakKeyDictionary[Level, tuple[NDArray[np.int32], NDArray[np.int32]]] = WeakKeyDictionary()
        self._crossings = np.zeros((WIDTH, _USUAL_CROSSINGS), CROSSING)
        self._counts = np.zeros(WIDTH, np.int32)
        self.animates = animate

    def draw(self, state: WorldState, view: View | None = None) -> GBuffer:
        """Without a `view`, from the player's eyes."""
        view = view or View.first_person(state)
        if view.pitch or view.parallel:
            raise UserError('The rasteriser "numba" can only look level. A tilted camera needs "moderngl".')
        art, camera, scene, gbuffer = self.art, view.camera, self._scene(state, view), self._blank(view)
        actors, clipping, masks = state.actors.columns, self._find_crossings(scene, view), (art.shapes, art.opaque)
        if self.uses_threads:
            draw_surfaces_on_all_cores(gbuffer.pixels, gbuffer.behind, scene, camera, *clipping, *masks)
        else:
            draw_surfaces(gbuffer.pixels, gbuffer.behind, scene, camera, *clipping, *masks, 0, WIDTH)
        sides = art.views[art.frames(actors["sprite"])]
        if view.cut:
            sides[(actors["x"] - camera.x) * camera.cos + (actors["y"] - camera.y) * camera.sin < view.cut] = (
                NO_MATERIAL
            )
        draw_actors(
            gbuffer.pixels, gbuffer.behind, scene, camera, *clipping, actors, sides, self._scales(state), *masks
        )
        return self._finished(gbuffer, state, scene, view.shows_weapon)

    def draw_many(self, states: Sequence[WorldState], views: Sequence[View | None] = ()) -> list[GBuffer]:
        if not views:
            return [self.draw(state) for state in states]
        return [self.draw(state, view) for state, view in zip(states, views, strict=True)]

    def materials(self, level: Level) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """A level's walls and flats before any animation or switch."""
        if level not in self._levels:
            art = self.art
            walls = np.array([[art.surface("wall", name) for name in names] for names in level.walls], np.int32)
            solid = level.lines["front"][level.lines["back"] < 0]
            walls[solid[walls[solid, MIDDLE] == NO_MATERIAL], MIDDLE] = art.stand_in("wall", "-")
            flats = [self._flats(names) for names in level.flats]
            self._levels[level] = walls, np.array(flats, np.int32)
        return self._levels[level]

    def changed_materials(self, state: WorldState) -> frozenset[int]:
        """Of the walls and flats that no longer are as the map has them."""
        walls = (material for side in state.walls for material in self._walls(state, side))
        return frozenset([*walls, *(material for names in state.flats.values() for material in self._flats(names))])

    def _find_crossings(self, scene: Scene, view: View) -> tuple[NDArray[np.void], NDArray[np.int32]]:
        while True:
            find_crossings(scene.lines, view.camera, self._crossings, self._counts, view.cut)
            if self._counts.max() < self._crossings.shape[1]:
                return self._crossings, self._counts
            self._crossings = np.zeros((WIDTH, 2 * self._crossings.shape[1]), CROSSING)

    def _blank(self, view: View) -> GBuffer:
        return GBuffer(_PIXELS.take(), _PIXELS.take(), view.camera)

    def _scales(self, state: WorldState) -> NDArray[np.float64]:
        """Each actor's width and height, as shares of its sprite's."""
        scales, kinds = np.ones((len(state.actors), 2)), state.actors.columns["kind"]
        for kind, scale in state.scales.items():
            scales[kinds == kind.encode()] = scale
        for kind, guise in state.guises.items():
            scales[kinds == kind.encode(), 0] *= guise.width
        return scales

    def _finished(self, gbuffer: GBuffer, state: WorldState, scene: Scene, shows_weapon: bool) -> GBuffer:
        """With the weapon, the status bar and any tints."""
        art, player, pose = self.art, state.player, state.player.pose
        style = int(Style.FUZZY if player.shows("invisibility") else Style.SOLID)
        lit = shade_of(float(scene.planes["light"][player.sector].sum() // 2), 1.0)
        flash = lit if scene.sectors["is_foggy"][player.sector] else 0
        for sprite, shade in ((pose.sprite, lit), (pose.flash, flash)) if shows_weapon else ():
            place = art.front_view(sprite), (pose.x, pose.y)
            draw_weapon(gbuffer.pixels, gbuffer.behind, *place, shade, style, art.shapes, art.scales, art.opaque)
        draw_glyphs(gbuffer.pixels, np.array(self.status_bar.glyphs(state), np.int32), art.shapes, art.opaque)
        return replace(gbuffer, tints=find_tints(gbuffer, state, scene))

    def _flats(self, names: tuple[str, str]) -> list[int]:
        art = self.art
        return [
            OPEN_SKY if name == SKY_FLAT else art.surface("flat", name) or art.stand_in("flat", name) for name in names
        ]

    def _walls(self, state: WorldState, side: int) -> list[int]:
        materials, lines = [self.art.surface("wall", name) for name in state.walls[side]], state.level.lines
        if materials[MIDDLE] == NO_MATERIAL and (lines["back"][lines["front"] == side] < 0).any():
            materials[MIDDLE] = self.art.stand_in("wall", "-")
        return materials

    def _scene(self, state: WorldState, view: View) -> Scene:
        level = state.level
        walls, flats = self.materials(level)
        showing = np.append(np.arange(len(self.art.names), dtype=np.int32), np.int32(OPEN_SKY))
        if self.animates:
            showing[self.art.cycles.materials] = self.art.cycles.at(state.clock)
        walls, flats = showing.take(walls), showing.take(flats)
        for number in state.walls:
            walls[number] = showing.take(self._walls(state, number))
        for sector, names in state.flats.items():
            flats[sector] = showing.take(self._flats(names))
        for line in state.switches:
            side = walls[level.lines["front"][line]]
            side[:] = [self.art.switched(material) for material in side]
        if state.decor.materials:
            on_walls, on_flats = coverings(self.art, level, tuple(path for path, _ in state.decor.materials))
            walls, flats = np.where(on_walls, on_walls, walls), np.where(on_flats, on_flats, flats)
        sky = int(showing[self.art.surface("wall", level.info.sky)])
        drift = level.info.sky_speed * state.clock * self.animates
        return build_scene(self.art, state, view.camera.z, walls, flats, (sky, drift))
