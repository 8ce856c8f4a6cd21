"""Draws plans of generated levels beside four of Freedoom 2's, all at one scale: python -m docs.draw_plans"""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from hybrid.worlds import generate
from logic.check.report import starting_world
from logic.engines.native.lines import special_of
from logic.engines.native.world import World
from logic.generate.themes import THEMES
from logic.navigation.grid import Grid
from logic.wad.art import Art
from logic.wad.level import read_level
from logic.wad.stack import WadStack

SENTENCES = (*THEMES, "a dark maze with two keys", "a huge hell arena with a boss")
_SIDE, _COLUMNS, _UNITS_A_PIXEL = 320, 4, 18
_KEYS = {"blue": "#1e50f0", "yell": "#d7b400", "red": "#dc1e1e"}


def plan_of(world: World, title: str) -> Image.Image:
    """Higher floors are lighter, and secrets are violet. Keys and their doors have their colours."""
    grid, sectors = Grid(world, []), world.terrain.sectors
    left, bottom, pitch, columns, rows = grid.lattice
    floors = np.array([sector.floor for sector in sectors])
    shares = np.clip(0.5 + (floors - np.median(floors)) / 500, 0, 1)[:, None]
    colours = (1 - shares) * (70, 110, 120) + shares * (250, 240, 205)
    colours[[sector.is_secret for sector in sectors]] = (200, 90, 230)
    ground = np.vstack([colours, (255, 255, 255)]).astype(np.uint8)[grid.sector_of].reshape(rows, columns, 3)
    picture = Image.fromarray(ground[::-1])
    pen = ImageDraw.Draw(picture)

    def pixel(x: float, y: float) -> tuple[float, float]:
        return (x - left) / pitch, rows - (y - bottom) / pitch

    for line in sorted(world.terrain.lines, key=lambda line: bool(line.special)):
        lock = next((c for key, c in _KEYS.items() if key in getattr(special_of(world, line), "lock", "")), None)
        ends = pixel(line.x, line.y), pixel(line.x + line.dx, line.y + line.dy)
        pen.line(ends, lock or ("#889090" if line.back else "#202020"), 6 if lock else 1 if line.back else 2)
    for thing in world.things.values():
        key = getattr(thing.kind.gives, "key", None) or ""
        if colour := next((c for name, c in _KEYS.items() if key.startswith(name)), None):
            pen.circle(pixel(thing.x, thing.y), 9, colour, "black")
    pen.circle(pixel(world.player.x, world.player.y), 9, "#00a040", "black")
    scale = pitch / _UNITS_A_PIXEL
    picture = picture.resize((round(columns * scale), round(rows * scale)), Image.Resampling.LANCZOS)
    panel = Image.new("RGB", (_SIDE, _SIDE), "white")
    panel.paste(picture, ((_SIDE - picture.width) // 2, (_SIDE - picture.height) // 2 + 6))
    ImageDraw.Draw(panel).text((6, 2), title, "black", font_size=14)
    return panel


def draw_plans(folder: Path) -> Image.Image:
    art = Art(freedoom := WadStack())
    levels = {f'"{each}"': read_level(WadStack(generate(folder / f"{each}.wad", each)), None) for each in SENTENCES}
    levels |= {f"Freedoom 2, {name}": read_level(freedoom, name) for name in ("MAP01", "MAP04", "MAP06", "MAP08")}
    sheet = Image.new("RGB", (_COLUMNS * _SIDE, -(-len(levels) // _COLUMNS) * _SIDE), "white")
    for index, (title, level) in enumerate(levels.items()):
        sheet.paste(plan_of(starting_world(art, level), title), (index % _COLUMNS * _SIDE, index // _COLUMNS * _SIDE))
    return sheet


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        draw_plans(Path(name)).save(Path(__file__).with_name("plans.webp"), quality=80)
