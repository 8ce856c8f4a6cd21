"""`GlRasterizer`: the numba one's guides, from meshes."""

import math
from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from logic.wad.art import NO_MATERIAL, Art
from logic.wad.level import Level
from logic.world.camera import VIEW_HEIGHT, WIDTH
from logic.world.state import Style, WorldState
from logic.world.view import View
from renderer.gbuffer.gl.context import program, table, with_context
from renderer.gbuffer.gl.mesh import LAYOUT, VERTEX, Part, build_mesh
from renderer.gbuffer.pixels import GBuffer
from renderer.gbuffer.rasterizer import Rasterizer
from renderer.gbuffer.scene import OPEN_SKY, Scene
from renderer.gbuffer.surfaces import SCALE_BITS

_HEAD, _SECTOR_SIZE = 5, 8  # the entries of a game's table that hold its view, and those for each sector
_MAX_GAMES = 64  # in one pass
_SPRITE = np.dtype([("stance", "f4", 3), ("size", "f4", 2), ("who", "i4", 4), ("look", "i4", 2)])
_WORDS = (slice(0, 4), slice(4, 6))  # of a pixel, in each of the target's two textures


class GlRasterizer(Rasterizer):
    name = "moderngl"

    def __init__(self, art: Art, animate: bool = True) -> None:
        super().__init__(art, animate)
        self._meshes: WeakKeyDictionary[Level, Any] = WeakKeyDictionary()
        self._target: Any = None
        with_context(self._load)

    def draw(self, state: WorldState, view: View | None = None) -> GBuffer:
        return self.draw_many([state], [view])[0]

    def draw_many(self, states: Sequence[WorldState], views: Sequence[View | None] = ()) -> list[GBuffer]:
        """Those on one level are drawn in one pass."""
        seen = [
            view or View.first_person(state) for state, view in zip(states, views or [None] * len(states), strict=True)
        ]
        gbuffers, by_level = [self._blank(view) for view in seen], dict[Level, list[int]]()
        for number, state in enumerate(states):
            by_level.setdefault(state.level, []).append(number)
        games = list(zip(states, seen, gbuffers, map(self._scene, states, seen), strict=True))

        def draw_passes(context: Any) -> None:
            for level, numbers in by_level.items():
                for start in range(0, len(numbers), self._most_games):
                    self._draw_pass(level, [games[number] for number in numbers[start : start + self._most_games]])
            context.gc()

        with_context(draw_passes)
        return [self._finished(gbuffer, state, scene, view.shows_weapon) for state, view, gbuffer, scene in games]

    def _load(self, context: Any) -> None:
        constants = {part.name: part.value for part in Part} | {"HEAD": _HEAD, "OPEN_SKY": OPEN_SKY}
        constants |= {"SECTOR_SIZE": _SECTOR_SIZE, "SCALE_BITS": SCALE_BITS}
        shapes = np.zeros((len(self.art.shapes), 8), np.int32)
        shapes[:, [0, 1, 2, 4, 5]] = self.art.shapes.view(np.int32).reshape(-1, 5)
        shapes[:, [6, 7, 3]] = self.art.scales.astype(np.float32).view(np.int32)
        self._context = context
        self._surfaces, self._sprites = (program(context, name, dict(constants)) for name in ("surfaces", "sprites"))
        self._tables = {
            "shapes": table(context, shapes.reshape(-1, 4)),
            "opaque": table(context, _packed(self.art.opaque)[:, None]),
        }
        self._most_games = min(_MAX_GAMES, context.info["GL_MAX_TEXTURE_SIZE"] // VIEW_HEIGHT)

    def _draw_pass(self, level: Level, games: list[tuple[WorldState, View, GBuffer, Scene]]) -> None:
        context, entries = self._context, np.stack([_entries(scene, view) for _, view, _, scene in games])
        tables = self._tables | {"games": table(context, entries.reshape(-1, 4))}
        sizes = {"game_count": len(games), "game_size": entries.shape[1], "sector_count": len(level.sectors)}
        for unit, (name, texture) in enumerate(tables.items()):
            texture.use(unit)
            sizes[name] = unit
        for each in (self._surfaces, self._sprites):
            for name in sizes.keys() & set(each):
                each[name] = sizes[name]
        self._use_target(len(games))
        self._draw_surfaces(level, len(games), see_through=False)
        sprites = np.concatenate(
            [self._instances(number, state, view) for number, (state, view, *_) in enumerate(games)]
        )
        is_solid = sprites["look"][:, 1] == Style.SOLID
        self._draw_sprites(sprites[is_solid])
        has_glass = (level.sides["alpha"] < 1).any() or level.sides["is_additive"].any()
        if has_glass or not is_solid.all():
            self._read([gbuffer.behind for _, _, gbuffer, _ in games])
            if has_glass:
                self._draw_surfaces(level, len(games), see_through=True)
            self._draw_sprites(sprites[~is_solid])
        self._read([gbuffer.pixels for _, _, gbuffer, _ in games])

    def _draw_surfaces(self, level: Level, games: int, see_through: bool) -> None:
        self._surfaces["see_through"] = see_through
        self._mesh(level).render(instances=games)

    def _mesh(self, level: Level) -> Any:
        if level not in self._meshes:
            vertices, indices = (self._context.buffer(array.tobytes()) for array in build_mesh(level))
            content = [(vertices, LAYOUT, *(VERTEX.names or ()))]
            self._meshes[level] = self._context.vertex_array(self._surfaces, content, indices)
        return self._meshes[level]

    def _use_target(self, games: int) -> None:
        context, size = self._context, (WIDTH, games * VIEW_HEIGHT)
        if not self._target or self._target.size != size:
            words = [context.renderbuffer(size, part.stop - part.start, dtype="i4") for part in _WORDS]
            self._target = context.framebuffer(words, context.depth_renderbuffer(size))
        self._target.use()
        self._target.clear()

    def _instances(self, game: int, state: WorldState, view: View) -> NDArray[np.void]:
        actors, camera = state.actors.columns, view.camera
        bearings = np.degrees(np.arctan2(actors["y"] - camera.y, actors["x"] - camera.x))
        sides = ((math.degrees(camera.angle) if view.parallel else bearings) - actors["angle"] + 202.5) % 360 // 45
        materials = self.art.views[self.art.frames(actors["sprite"]), sides.astype(int) % 8]
        sprites, rows = np.empty(len(actors), _SPRITE), np.arange(len(actors))
        sprites["stance"] = np.stack([actors["x"], actors["y"], actors["z"]], 1)
        sprites["size"] = self._scales(state) / abs(self.art.scales[abs(materials), :2])
        sprites["who"] = np.stack([np.full_like(rows, game), rows, actors["sector"], materials], 1)
        sprites["look"] = np.stack([actors["bright"], actors["style"]], 1)
        return sprites[materials != NO_MATERIAL][::-1]  # of two at one depth the later shows, and here the first drawn

    def _draw_sprites(self, sprites: NDArray[np.void]) -> None:
        if len(sprites):
            content = [(self._context.buffer(sprites.tobytes()), "3f 2f 4i 2i/i", "stance", "size", "who", "look")]
            quads = self._context.vertex_array(self._sprites, content)
            quads.render(self._context.TRIANGLE_STRIP, 4, instances=len(sprites))

    def _read(self, outs: list[NDArray[np.void]]) -> None:
        for attachment, part in enumerate(_WORDS):
            data = self._target.read(components=part.stop - part.start, attachment=attachment, dtype="i4")
            for out, words in zip(
                outs, np.frombuffer(data, np.int32).reshape(len(outs), VIEW_HEIGHT, WIDTH, -1), strict=True
            ):
                out.view(np.int32).reshape(-1, WIDTH, 6)[:VIEW_HEIGHT, :, part] = words


def _packed(flags: NDArray[np.bool_]) -> NDArray[np.uint32]:
    """32 to a word, the first in its lowest bit. At one to an entry, Mesa's largest texture holds only 67 million."""
    octets = np.packbits(flags, bitorder="little")
    return np.pad(octets, (0, -len(octets) % 4)).view("<u4")


def _entries(scene: Scene, view: View) -> NDArray[np.float32]:
    """All that the shaders are told of one game's tic, as view.glsl reads it."""
    camera, pitch, sectors = view.camera, math.radians(view.pitch), scene.sectors
    sides_at = _HEAD + _SECTOR_SIZE * len(sectors)
    entries = np.zeros((sides_at + len(scene.walls), 4), np.float32)
    entries[0], entries[1] = camera[:4], (camera.cos, camera.sin, math.cos(pitch), math.sin(pitch))
    entries[2, :3], entries[sides_at:, :3] = (view.parallel, scene.timers[0], view.cut), scene.walls
    across, down = scene.planes["across"], scene.planes["down"]
    rest = np.stack([across[..., 2], down[..., 2], scene.planes["light"], scene.planes["sky"]], 2)
    planes = np.concatenate([across[..., :2], down[..., :2], rest], 2).reshape(-1, 4, 4)
    rows = entries[_HEAD:sides_at].reshape(-1, _SECTOR_SIZE, 4)
    entries[3:_HEAD], rows[:, 3:7] = planes[-1, 2:], planes[:-1]
    for column, name in enumerate(("floor", "ceiling", "true_floor", "true_ceiling", "light", "flash", "actor_light")):
        rows[:, column // 4, column % 4] = sectors[name]
    rows[:, 7, 0] = sectors["true_light"]
    rows[:, 1, 3] = sectors["is_foggy"] + 2 * sectors["clips_actors"]
    rows[:, 2, :2], rows[:, 2, 2:] = scene.flats, scene.timers[1:].reshape(-1, 2)
    return entries
