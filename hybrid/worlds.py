"""Writes a WAD from a sentence, a floor plan, concept art or a clip."""

import hashlib
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from hybrid.home import data_folder
from hybrid.prompts.footage import Source, read_picture, read_pictures
from logic.generate.layout import lay_out
from logic.generate.levels import Planner, generate_wad
from logic.io.errors import UserError
from logic.io.extras import require
from logic.io.files import make_folder, replacing
from logic.io.outputs import check_output_file

_DETECTED_AT, _INK = 512, 80  # pixels along the shorter side; grey levels of the detector's answer
_MAX_ASPECT_RATIO = 8


def generate(
    path: str | Path,
    sentence: str = "",
    seed: int = 0,
    levels: int = 1,
    plan: Source | None = None,
    art: Source | None = None,
    overwrite: bool = False,
) -> Path:
    """With a `plan`, the rooms are the drawing's, and the sentence says only what is in them."""
    path = check_output_file(path, overwrite, [each for each in (plan, art) if isinstance(each, str | Path)])
    planner: Planner = lay_out
    decor = []
    if plan is not None:
        rooms = rooms_in(plan)

        from logic.generate.floor_plan import lay_out_plan

        planner = partial(lay_out_plan, rooms)
    if art is not None:
        from hybrid.prompts.art_direction import direct_art
        from renderer.devices import choose_device
        from renderer.looks.stylist import Stylist

        decor = direct_art(Stylist(None, choose_device("cpu")), read_pictures(art))
    data = generate_wad(sentence, seed, levels, planner, decor)
    with replacing(path) as temporary:
        temporary.write_bytes(data)
    return path


def generated_file(sentence: str, seed: int, levels: int, folder: Path | None = None) -> Path:
    """Writes levels to a file that is named for its contents. It is kept, since saves and recordings refer to it."""
    data = generate_wad(sentence, seed, levels)
    path = make_folder(folder or data_folder() / "levels") / f"generated-{hashlib.sha256(data).hexdigest()[:12]}.wad"
    if not path.exists():
        with replacing(path) as temporary:
            temporary.write_bytes(data)
    elif path.read_bytes() != data:
        raise UserError(f"{path}: has been edited, so it no longer holds the generated levels. Rename it.")
    return path


def rooms_in(plan: Source) -> NDArray[np.int32]:
    """A grid of room numbers, with 0 for wall and outside."""
    picture = read_picture(plan)
    name = plan if isinstance(plan, str | Path) else "The plan"
    if max(picture.size) > _MAX_ASPECT_RATIO * min(picture.size):
        raise UserError(f"{name}: is more than {_MAX_ASPECT_RATIO} times as long as it is wide.")
    with warnings.catch_warnings(action="ignore"):  # of detectors that are not used here, and of a blank's empty mean
        detector = require("controlnet_aux").LineartStandardDetector()
        lines = np.asarray(detector(_on_light_ground(picture), detect_resolution=_DETECTED_AT))

    from logic.generate.floor_plan import find_rooms

    try:
        return find_rooms(lines[..., 0] > _INK)
    except UserError as error:
        raise UserError(f"{name}: {error}") from None


def _on_light_ground(picture: Image.Image) -> Image.Image:
    """The detector finds dark lines, and a blueprint's are light."""
    grey = np.asarray(picture.convert("L"))
    darkest, usual, lightest = np.percentile(grey, (0.5, 50, 99.5))
    return (
        (ImageOps.invert(picture) if lightest - usual > 2 * (usual - darkest) + 32 else picture)
        .convert("L")
        .convert("RGB")
    )
