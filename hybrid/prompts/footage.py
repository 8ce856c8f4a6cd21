"""Reads the pictures, clips and recordings that users steer with."""

import logging
import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import imageio_ffmpeg
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from logic.io.errors import UserError
from logic.io.extras import require
from logic.io.files import WRONG_VALUES
from logic.world.action import Action
from logic.world.camera import HEIGHT, WIDTH
from logic.world.cuts import read_cuts, shots_of

Source = str | Path | Image.Image | NDArray[np.uint8]
VIDEOS = (".mp4", ".mkv", ".mov", ".webm", ".gif", ".avi")
MAX_PIXELS, MAX_SECONDS = 50_000_000, 120  # of a picture; of a clip, of which no more is read
_MAX_SIDE, _CLIP_SIDE = 1536, 640  # that they are brought down to
_SAMPLES = 8


def read_picture(source: Source) -> Image.Image:
    """Upright and in RGB. What is transparent becomes white, or black if all that is drawn is light."""
    name = source if isinstance(source, str | Path) else "The picture"
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow's own, of sizes and metadata
            picture = Image.open(Path(source).expanduser()) if isinstance(source, str | Path) else source
            picture = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
            if not 0 < picture.width * picture.height <= MAX_PIXELS:
                raise UserError(f"{name}: has {picture.width * picture.height:,} pixels; the limit is {MAX_PIXELS:,}.")
            picture = ImageOps.exif_transpose(picture)
            if picture.mode.startswith("I"):  # 16 bits of grey, which a plain conversion would clip
                picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
            picture = picture.convert("RGBA")
    except (OSError, ValueError, TypeError, SyntaxError, AttributeError, Image.DecompressionBombError) as error:
        raise UserError(f"{name}: cannot be read as a picture: {getattr(error, 'strerror', '') or error}.") from error
    picture.thumbnail((_MAX_SIDE, _MAX_SIDE))
    pixels = np.asarray(picture)
    drawn = pixels[pixels[..., 3] > 127][:, :3]
    paper = "black" if len(drawn) and np.percentile(drawn.mean(1), 2) > 160 else "white"
    return Image.alpha_composite(Image.new("RGBA", picture.size, paper), picture).convert("RGB")


def read_pictures(source: Source) -> list[Image.Image]:
    """A picture, or some frames from all through a clip or a recording."""
    if _suffix(source) == ".h5":
        return [Image.fromarray(frame) for frame, _ in _recording_frames(Path(str(source)), _SAMPLES, spread=True)]
    if _suffix(source) not in VIDEOS:
        return [read_picture(source)]
    frames = list(_video_frames(Path(str(source)), "select='isnan(prev_selected_t)+gte(t-prev_selected_t,1)',"))
    return frames[:: -(-len(frames) // _SAMPLES)]


def last_frames(source: Source, count: int) -> list[tuple[NDArray[np.uint8], Action]]:
    """Oldest first, each with the action that led to it where that is known. None is from before a cut."""
    if _suffix(source) == ".h5":
        return _recording_frames(Path(str(source)), count, spread=False)
    is_video = _suffix(source) in VIDEOS
    pictures = deque(_video_frames(Path(str(source)), ending=True), count) if is_video else [read_picture(source)]
    return [(np.array(each.resize((WIDTH, HEIGHT), Image.Resampling.BOX)), Action()) for each in pictures]


def _suffix(source: Source) -> str:
    return Path(source).suffix.lower() if isinstance(source, str | Path) else ""


def _video_frames(path: Path, select: str = "", ending: bool = False) -> Iterator[Image.Image]:
    """Frames of the clip's first MAX_SECONDS, or with `ending` of its last."""
    shrink = f"scale='min({_CLIP_SIDE},iw)':'min({_CLIP_SIDE},ih)':force_original_aspect_ratio=decrease"
    part = ["-sseof", f"-{MAX_SECONDS}"] if ending else ["-t", str(MAX_SECONDS)]
    options = {"input_params": part, "output_params": ["-fps_mode", "passthrough", "-vf", select + shrink]}
    if not (path := path.expanduser().absolute()).is_file():
        raise UserError(f"{path}: there is no such file.")
    logging.getLogger("imageio_ffmpeg").setLevel(logging.ERROR)  # it warns of the size that was asked for
    count = 0
    with closing(imageio_ffmpeg.read_frames(path, **options)) as reader, suppress(OSError, RuntimeError):
        size = next(reader)["size"]
        for count, data in enumerate(reader, 1):  # noqa: B007
            yield Image.frombytes("RGB", size, data)
    if not count:
        raise UserError(f"{path}: is not a video that ffmpeg can read.")


def _recording_frames(path: Path, count: int, spread: bool) -> list[tuple[NDArray[np.uint8], Action]]:
    try:
        with require("h5py").File(path.expanduser(), "r") as file:
            frames: Any = file["frames"]
            if frames.shape[1:] != (HEIGHT, WIDTH, 3) or not len(frames):
                raise ValueError(f"its frames are {frames.shape}")
            rows = range(len(frames))[:: -(-len(frames) // count)] if spread else shots_of(read_cuts(file))[-1][-count:]
            return [(frames[row].astype(np.uint8), Action(*file["actions"][row].item())) for row in rows]
    except (OSError, *WRONG_VALUES) as error:
        raise UserError(f"{path}: is not a whole recording: {error}") from error
