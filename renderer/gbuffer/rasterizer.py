"""From a `WorldState` to a `GBuffer`."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from logic.io.errors import UserError
from logic.wad.art import NO_MATERIAL, SKY_FLAT, Art
from logic.wad.level import Level
from logic.world.camera import HEIGHT, WIDTH
from logic.world.state import Style, WorldState
from logic.world.view import View
from renderer.buffers import Buffers
from renderer.gbuffer.columns import CROSSING, find_crossings
from renderer.gbuffer.coverings import coverings
from renderer.gbuffer.pixels import PIXEL, GBuffer, shade_of
from renderer.gbuffer.sprites import draw_actors, draw_glyphs, draw_weapon
from renderer.gbuffer.status_bar import StatusBar
from renderer.gbuffer.surfaces import MIDDLE, OPEN_SKY, Scene, draw_surfaces, draw_surfaces_on_all_cores

_PIXELS = Buffers((HEIGHT, WIDTH), PIXEL)
_USUAL_CROSSINGS = 192  # lines in one column; the table grows for a view that has more
_MAX_MATERIALS = np.iinfo(PIXEL["material"]).max + 1


class Rasterizer:
    """ViZDoom leaves animated walls and flats on their first frame. `animate=False` does too, to match its pictures."""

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
        cycles = [(material, cycle, tics) for cycle, tics in art.animations for material in cycle if animate]
        self._animated = np.array([material for material, _, _ in cycles], np.int64)
        self._cycles = cycles

    def draw(self, state: WorldState, view: View | None = None) -> GBuffer:
        """Without a `view`, from the player's eyes."""
        view = view or View.first_person(state)
        if view.pitch or view.parallel:
            raise UserError('The rasteriser "numba" can only look level. A tilted camera needs "moderngl".')
        art, camera, scene, gbuffer = self.art, view.camera, self._scene(state), self._blank(view)
        actors, clipping, masks = state.actors.columns, self._find_crossings(scene, view), (art.shapes, art.opaque)
        if self.uses_threads:
            draw_surfaces_on_all_cores(gbuffer.pixels, scene, camera, *clipping, *masks)
        else:
            draw_surfaces(gbuffer.pixels, scene, camera, *clipping, *masks, 0, WIDTH)
        sides = art.views[art.frames(actors["sprite"])]
        if view.cut:
            sides[(actors["x"] - camera.x) * camera.cos + (actors["y"] - camera.y) * camera.sin < view.cut] = (
                NO_MATERIAL
            )
        draw_actors(
            gbuffer.pixels, gbuffer.behind, scene, camera, *clipping, actors, sides, self._scales(state), *masks
        )
        self._draw_overlays(gbuffer, state, view.shows_weapon)
        return gbuffer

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
        scales = np.ones(len(state.actors))
        for kind, scale in state.scales.items():
            scales[state.actors.columns["kind"] == kind.encode()] = scale
        return scales

    def _draw_overlays(self, gbuffer: GBuffer, state: WorldState, shows_weapon: bool) -> None:
        art, player, pose = self.art, state.player, state.player.pose
        style = int(Style.FUZZY if player.shows("invisibility") else Style.SOLID)
        lit = shade_of(float(state.sectors.columns["light"][player.sector] + pose.light), 1.0)
        for sprite, shade in ((pose.sprite, lit), (pose.flash, 0)) if shows_weapon else ():
            place = art.front_view(sprite), (pose.x, pose.y)
            draw_weapon(gbuffer.pixels, gbuffer.behind, *place, shade, style, art.shapes, art.opaque)
        draw_glyphs(gbuffer.pixels, np.array(self.status_bar.glyphs(state), np.int32), art.shapes, art.opaque)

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

    def _scene(self, state: WorldState) -> Scene:
        level = state.level
        walls, flats = self.materials(level)
        showing = np.append(np.arange(len(self.art.names), dtype=np.int32), np.int32(OPEN_SKY))
        showing[self._animated] = [
            cycle[(cycle.index(material) + state.clock // tics) % len(cycle)] for material, cycle, tics in self._cycles
        ]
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
        sky = self.art.surface("wall", level.sky)
        sectors = state.sectors.columns
        return Scene(level.lines, level.sides, sectors, walls, flats, sky, state.clock, state.player.pose.light)
