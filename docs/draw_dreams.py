"""Draws dreamed tiles beside the textures that they replace: python docs/draw_dreams.py [MODEL]"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from hybrid import Game
from renderer.models.dreamer.tiles import TILE

DOCS = Path(__file__).parent
MAP, DREAM = "MAP01", 7
COLUMNS, ROWS, SIDE, GAP, CAPTION = 6, 6, 2 * TILE, 4, 24


def draw_dreams(model: str | None = None) -> None:
    """The first of the level's materials that are at least a tile large, in the WAD's order. None is picked by hand."""
    with Game(MAP, engine="native", model=model, dream=DREAM) as game:
        learned, dreamed = game.stream.pipeline.appearance, game.stream.appearance.pictures
    pairs = [(learned.picture(each)[:TILE, :TILE], tile) for each, tile in dreamed.items() if learned.known[each]]
    pairs = [pair for pair in pairs if pair[0].shape == pair[1].shape][: COLUMNS * ROWS]
    step = SIDE + GAP
    half = COLUMNS * step + 4 * GAP
    image = Image.new("RGB", (2 * half - 5 * GAP, CAPTION + -(-len(pairs) // COLUMNS) * step - GAP))
    for side, caption in enumerate((f"{MAP}'s own walls and flats", f"The same, dreamed with seed {DREAM}")):
        ImageDraw.Draw(image).text((side * half + GAP, 2), caption, font_size=16)
        for index, pair in enumerate(pairs):
            tile = Image.fromarray(np.kron(pair[side], np.ones((2, 2, 1), np.uint8)))
            image.paste(tile, (side * half + index % COLUMNS * step, CAPTION + index // COLUMNS * step))
    image.save(DOCS / "dreams.webp", quality=90)


if __name__ == "__main__":
    draw_dreams(*sys.argv[1:])
