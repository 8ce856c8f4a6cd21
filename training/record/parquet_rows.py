"""Reads Parquet files a tic at a time, under the one set of names that importing knows."""

import base64
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
from PIL import Image
from pyarrow import parquet

from logic.io.errors import UserError
from logic.world.camera import HEIGHT, WIDTH
from renderer.conditions.history import Frame

Row = dict[str, Any]
SUFFIX = ".parquet"
_OTHER_NAMES = {
    "frame": ("frames", "image", "images", "screen", "screen_buffer", "observation", "observations"),
    "action": ("actions", "action_id"),
    "episode": ("episode_id", "episode_index"),
    "step": ("step_id", "step_ids", "steps", "step_index", "frame_index", "frame_id", "tic", "tick"),
    "pos_x": ("position_x",),
    "pos_y": ("position_y",),
    "pos_z": ("position_z",),
    "ammo": ("selected_weapon_ammo", "ammo2"),
    "armor": ("armour",),
}
_BATCH, _BUFFER = 16, 1 << 16  # rows; bytes
_MAX_PIXELS = 4096 * 4096


def parquet_files(source: Path) -> list[Path]:
    """`source` itself, or those anywhere in it, in the order of the numbers in their names."""
    found = [source] if source.is_file() else source.rglob("*")
    shown = (each for each in found if not any(part.startswith(".") for part in each.relative_to(source).parts))
    paths = [each for each in shown if each.suffix.lower() == SUFFIX and each.is_file()]
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path).lower()))


def read_rows(path: Path) -> Iterator[Row]:
    """A row that holds a whole episode, as a list in each column, is unrolled."""
    try:
        with parquet.ParquetFile(path, buffer_size=_BUFFER, pre_buffer=False) as file:
            names = _usual_names(file.schema_arrow.names)
            if "frame" not in names:
                raise UserError(f"{path}: has no column frame or image. It has {', '.join(names)}.")
            holds_lists = hasattr(file.schema_arrow.field(names.index("frame")).type, "value_field")
            batches = file.iter_batches(1 if holds_lists else _BATCH, use_threads=False)
            for number, batch in enumerate(batches):
                for row in batch.rename_columns(names).to_pylist():
                    yield from _unrolled(row, f"{path.stem}-{number}") if holds_lists else [row]
    except (OSError, pyarrow.ArrowException) as error:
        raise UserError(f"{path}: is not a whole Parquet file: {error}") from error


def decode_frame(cell: Any) -> Frame:
    """From a picture file's bytes, from those in base64, or from the record that `datasets` keeps them in."""
    data: Any = cell.get("bytes") if isinstance(cell, dict) else cell
    try:
        with Image.open(io.BytesIO(base64.b64decode(data) if isinstance(data, str) else data)) as picture:
            if picture.width * picture.height > _MAX_PIXELS:
                raise UserError(f"its frame has {picture.width}×{picture.height} pixels, and the limit is 4096×4096.")
            return np.asarray(picture.convert("RGB").resize((WIDTH, HEIGHT), Image.Resampling.BOX))
    except (OSError, TypeError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise UserError("its frame is not a whole picture file, such as a PNG or a JPEG.") from error


def _usual_names(names: list[str]) -> list[str]:
    names = [name.strip().lower().replace(" ", "_") for name in names]
    for usual, others in _OTHER_NAMES.items():
        if usual not in names and (found := [name for name in others if name in names]):
            names[names.index(found[0])] = usual
    return names


def _unrolled(row: Row, episode: str) -> Iterator[Row]:
    lists = {name: cell for name, cell in row.items() if isinstance(cell, list)}
    for tic in range(len(row["frame"] or ())):  # the last frame may have no action after it
        yield (
            {"episode": episode} | row | {name: cell[tic] if tic < len(cell) else None for name, cell in lists.items()}
        )
