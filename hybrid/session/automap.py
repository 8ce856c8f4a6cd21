"""A map of what the player has seen, drawn from the state."""

import math

import numpy as np
from PIL import Image, ImageDraw

from hybrid.session.messages import lock_colours
from logic.wad.level import Level
from logic.world.camera import VIEW_HEIGHT, WIDTH
from logic.world.state import KEYS, WorldState
from renderer.conditions.history import Frame
from renderer.gbuffer.pixels import GBuffer, PixelClass

_KEY_INKS = {"blue": "#5080ff", "yellow": "#ffe030", "red": "#ff3030"}
_ZOOMS = 0.02, 1.0  # pixels a map unit: least and most


class Automap:
    """Remembers which sectors have been on screen, and draws them."""

    def __init__(self, level: Level) -> None:
        self.level, self.seen, self._zoom = level, np.zeros(len(level.sectors), bool), 0.12
        self._sector_of = np.concatenate([level.sides["sector"].repeat(3), np.arange(len(level.sectors)).repeat(2)])

    def look(self, gbuffer: GBuffer) -> None:
        pixels = gbuffer.pixels[2:VIEW_HEIGHT:6, ::4]
        self.seen[self._sector_of[pixels["surface"][pixels["kind"] < PixelClass.SKY]]] = True

    def zoom(self, factor: float) -> None:
        self._zoom = min(max(self._zoom * factor, _ZOOMS[0]), _ZOOMS[1])

    def over(self, frame: Frame, state: WorldState) -> Frame:
        """North is up. The view shows dimly through it, and the status bar stays."""
        picture, player = Image.fromarray(frame[:VIEW_HEIGHT] // 5), state.player
        pen, centre = ImageDraw.Draw(picture), np.array([WIDTH, VIEW_HEIGHT]) / 2

        def placed(x: np.ndarray, y: np.ndarray) -> np.ndarray:
            return np.stack([x - player.x, player.y - y], -1) * self._zoom + centre

        lines, sectors, actors = self.level.lines, state.sectors.columns, state.actors.columns
        ends = np.stack([placed(lines["x1"], lines["y1"]), placed(lines["x2"], lines["y2"])], 1)
        is_open, (front, back) = lines["back"] >= 0, (sectors[lines[f"{side}_sector"]] for side in ("front", "back"))
        shows = self.seen[lines["front_sector"]] | (self.seen[lines["back_sector"]] & is_open)
        shows &= ((ends.max(1) > 0) & (ends.min(1) < 2 * centre)).all(1)
        inks = {
            "#605848": front["ceiling"] != back["ceiling"],
            "#a07040": front["floor"] != back["floor"],
            "#e0d8c8": ~is_open,
        }
        inks["#50d070"] = lines["usable"]
        for colour, is_locked in lock_colours(lines["special"] * self.level.doom_numbering).items():
            inks[_KEY_INKS[colour]] = is_locked
        for ink, chosen in inks.items():
            for line in ends[shows & chosen].reshape(-1, 4).tolist():
                pen.line(line, ink)
        for key in actors[np.isin(actors["kind"], [name.encode() for name in KEYS]) & self.seen[actors["sector"]]]:
            ink = next(ink for colour, ink in _KEY_INKS.items() if key["kind"].decode().startswith(colour))
            pen.circle(placed(key["x"], key["y"]).tolist(), 2, ink)
        turns = [math.radians(player.angle + turn) for turn in (0, 145, -145)]
        pen.polygon([tuple(centre + (6 * math.cos(turn), -6 * math.sin(turn))) for turn in turns], "white")
        return np.concatenate([picture, frame[VIEW_HEIGHT:]])
