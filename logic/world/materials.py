"""A material in words, such as "dark green marble", or as a small picture."""

import base64
import io
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor

from logic.io.errors import UserError, suggest

Colour = tuple[int, int, int]
SWATCH = 64  # a picture's side, in texels
# Each substance: the texture of Freedoom whose pattern it starts from, and other words for it.
SUBSTANCES = {
    "marble": ("DEM1_5", ""),
    "brick": ("BRICK11", "bricks brickwork masonry"),
    "stone": ("STONE2", "stones granite slate"),
    "cobbles": ("FLAT5_7", "cobble cobblestone cobblestones cobbled pebbles"),
    "rock": ("ROCK4", "rocks rocky cave"),
    "gravel": ("ASHWALL2", "ash asphalt tarmac"),
    "concrete": ("GRAY5", "cement"),
    "plaster": ("STUCCO", "stucco"),
    "tiles": ("FLAT3", "tile tiled"),
    "hexagons": ("FLOOR4_8", "hexagon hexagonal honeycomb"),
    "wood": ("WOOD1", "wooden planks plank timber boards oak floorboards"),
    "metal": ("SHAWN2", "metallic steel chrome iron"),
    "rust": ("A-BROWN3", "rusty rusted corroded"),
    "grating": ("FLAT4", "grate grid mesh"),
    "circuits": ("TEKWALL4", "circuit circuitry tech machinery wires"),
    "computers": ("COMPTALL", "computer screens"),
    "flesh": ("SKSNAKE2", "fleshy meat guts"),
    "bones": ("SKULWALL", "bone skulls"),
    "lava": ("LAVA1", "magma molten"),
    "moss": ("A-MOSROK", "mossy overgrown"),
    "vines": ("GRAYVINE", "ivy vine"),
    "grass": ("A-CAMO4", "grassy lawn"),
    "dirt": ("RROCK16", "mud muddy earth soil"),
    "sand": ("TANROCK8", "sandy sandstone"),
    "ice": ("A-CONCTE", "icy frozen frost"),
}
SUBSTANCE_WORDS = {word: name for name, (_, others) in SUBSTANCES.items() for word in (name, *others.split())}
SHADE_WORDS = {"dark": 0.55, "deep": 0.7, "dull": 0.8, "light": 1.35, "pale": 1.5, "bright": 1.4}
_OWN_COLOURS = {"ice": (170, 190, 255), "moss": (60, 110, 40), "sand": (190, 155, 105), "rust": (125, 65, 30)}
_OTHER_COLOURS = {"golden": "gold", "bronze": "#a06a30", "copper": "#b06030", "scarlet": "red", "amber": "orange"}
_PICTURE, _MAX_PICTURE_TEXT = "data:image/png;base64,", 32_768
_NO_COLOURS = ("snow",)  # CSS has it, and here it is weather
_FILLERS = ("a", "an", "and", "of", "with")


@dataclass(frozen=True, eq=False)
class Material:
    """A parsed description of a surface."""

    substance: str = "plaster"
    colour: Colour | None = None  # the substance's own, if none
    brightness: float = 1.0
    picture: NDArray[np.uint8] | None = None  # (SWATCH, SWATCH, 3), in place of all that


def colour_named(name: str) -> Colour | None:
    """A colour of CSS, by its name or as #rrggbb."""
    name = _OTHER_COLOURS.get(name := name.strip().lower(), name)
    if name in _NO_COLOURS or not (name in ImageColor.colormap or re.fullmatch("#[0-9a-f]{6}", name)):
        return None
    red, green, blue, *_ = ImageColor.getrgb(name)
    return red, green, blue


def check_colour(name: str) -> str:
    if not colour_named(name):
        raise UserError(f"{name!r:.40} is not a colour's name, or #rrggbb.{suggest(name, ImageColor.colormap)}")
    return name


def hue_of(name: str) -> tuple[float, ...]:
    """The colour with its strongest channel at 1, unless it is black."""
    colour = colour_named(name) or (255, 255, 255)
    return tuple((channel + 8) / (max(*colour, 128) + 8) for channel in colour)


def describe_picture(picture: Image.Image) -> str:
    """Encodes a picture as text, so that an edit, a save or a WAD needs no other file."""
    file = io.BytesIO()
    picture.convert("RGB").resize((SWATCH, SWATCH), Image.Resampling.LANCZOS).quantize(64).save(file, "PNG")
    return _PICTURE + base64.b64encode(file.getvalue()).decode()


def read_material(text: str) -> Material:
    if text.startswith(_PICTURE):
        return Material(picture=_read_picture(text))
    substance, colour, brightness = "", None, 1.0
    for word in re.findall(r"[#\w]+", text.lower()):
        if word in SUBSTANCE_WORDS:
            substance = SUBSTANCE_WORDS[word]
            colour = colour or _OWN_COLOURS.get(substance)
        elif word in SHADE_WORDS:
            brightness *= SHADE_WORDS[word]
        elif named := colour_named(word):
            colour = named
        elif word not in _FILLERS:
            raise UserError(f"{word!r:.40} is not a colour or a substance.{suggest(word, SUBSTANCE_WORDS)}")
    if not (substance or colour):
        raise UserError(f"A material needs a colour or one of: {', '.join(SUBSTANCES)}.")
    return Material(substance or Material.substance, colour, brightness)


def _read_picture(text: str) -> NDArray[np.uint8]:
    try:
        data = base64.b64decode(text[len(_PICTURE) : _MAX_PICTURE_TEXT])
        with Image.open(io.BytesIO(data), formats=["PNG"]) as picture:
            if picture.size != (SWATCH, SWATCH):
                raise ValueError(f"it is not {SWATCH} pixels square")
            return np.asarray(picture.convert("RGB"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise UserError(f"A material's picture is damaged: {error}.") from error
