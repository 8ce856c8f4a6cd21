"""Makes a recording of a ViZDoom demo, or of frames and actions from anywhere."""

import re
import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import imageio_ffmpeg
import numpy as np
from PIL import Image
from tqdm import tqdm

from logic.tracker.engine import WARM_UP_TICS, VizdoomEngine
from logic.tracker.process import Process
from logic.world.action import TICS_PER_SECOND, Action, read_actions
from logic.world.camera import HEIGHT, WIDTH
from logic.world.errors import UserError
from logic.world.files import make_folder
from logic.world.level import read_level
from logic.world.wad import WadStack
from renderer.conditions.history import Frame
from training.record.action_table import read_action_table
from training.record.episode import Tic, art_of, write_episode

_PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".webp", ".ppm", ".tif", ".tiff")
_DEMO_HEADER = struct.Struct(">4sI8s4x4x")  # the map's name follows the chunk's length and two versions


def import_demo(demo: Path, out: Path, wads: WadStack) -> tuple[Path, int]:
    """ViZDoom plays it twice: for its actions, and then, since the tracker must know each one first, for the rest."""
    data, path = _read_demo(demo), _name_in(out, demo)
    level = read_level(wads, data[_DEMO_HEADER.size :].split(b"\0")[0].decode("latin-1"))
    actions = []
    with closing(Process(wads, level.name, 3, 0, start=level.borrowed_start, demo=demo)) as process:
        process.advance(Action())  # drawn, because an undrawn tic does not report its action
        while not process.outcome():
            actions.append(process.last_action())
            process.advance(Action())
    if not (actions := actions[WARM_UP_TICS:]):
        raise UserError(f"{demo}: ends within the {WARM_UP_TICS} tics in which the weapon rises, which are left out.")

    def tics(engine: VizdoomEngine) -> Iterator[Tic]:
        for action in tqdm(actions, "importing", unit="tic", delay=2):
            if engine.step(action).outcome:
                return
            yield action, engine.state, engine.reference_frame()

    make_folder(out)
    with closing(VizdoomEngine(wads, art_of(wads), level, demo=demo)) as engine:
        return path, write_episode(path, wads, {"policy": "demo"}, tics(engine))


def import_frames(source: Path, action_file: Path | None, out: Path) -> tuple[Path, int]:
    """`source` is a video or a folder of pictures. Frame n shows the result of action n."""
    if not source.exists():
        raise UserError(f"{source}: there is no such file or folder.")
    if action_file is None:
        raise UserError(f"{source}: frames teach nothing without the actions that led to them. Give --actions.")
    is_table = action_file.suffix.lower() in (".csv", ".tsv")
    actions = read_action_table(action_file) if is_table else read_actions(action_file)

    def tics() -> Iterator[tuple[Action, None, Frame]]:
        count, pictures = 0, _pictures_in(source) if source.is_dir() else _pictures_of(source)
        for count, picture in enumerate(tqdm(pictures, "importing", len(actions), unit="tic", delay=2), 1):
            if count <= len(actions):
                yield actions[count - 1], None, np.asarray(picture.resize((WIDTH, HEIGHT), Image.Resampling.BOX))
        if count != len(actions):
            raise UserError(
                f"{source} has {count:,} frames, and {action_file} has {len(actions):,} actions. "
                "Each frame needs the one action that led to it."
            )

    path = _name_in(make_folder(out), source)
    return path, write_episode(path, None, {"policy": "imported"}, tics())


def _name_in(out: Path, source: Path) -> Path:
    """Importing a source again replaces its recording, and not that of another with the same name."""
    source = source.resolve()
    return out / f"{source.stem.lstrip('.')}-{zlib.crc32(bytes(source)):08x}.h5"


def _read_demo(path: Path) -> bytes:
    """ViZDoom hangs or dies on what is not a whole demo, so that is found out here."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from error
    form, length, kind = _DEMO_HEADER.unpack_from(data.ljust(_DEMO_HEADER.size))
    if (form, kind) != (b"FORM", b"ZDEMZDHD"):
        raise UserError(f"{path}: is not a ViZDoom demo. Those of Doom itself and of other ports cannot be played.")
    if len(data) < length + 8:
        raise UserError(f"{path}: this demo is cut off after {len(data)} bytes. Copy or record it again.")
    return data


def _pictures_in(folder: Path) -> Iterator[Image.Image]:
    paths = [path for path in folder.iterdir() if path.suffix.lower() in _PICTURES and not path.name.startswith(".")]
    # By number, so that 10.png follows 9.png.
    for path in sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name.lower())):
        try:
            with Image.open(path) as picture:
                yield picture.convert("RGB")
        except OSError as error:
            raise UserError(f"{path}: is not a whole picture: {error}.") from error


def _pictures_of(video: Path) -> Iterator[Image.Image]:
    # Left to itself, ffmpeg repeats and drops frames to keep a steady rate.
    with closing(imageio_ffmpeg.read_frames(video.absolute(), output_params=["-fps_mode", "passthrough"])) as reader:
        try:
            about = next(reader)
            if abs(about["fps"] - TICS_PER_SECOND) > 2:
                warnings.warn(
                    f"{video} has {about['fps']:g} frames a second. Each becomes a tic, 1/35 s.", stacklevel=1
                )
            for data in reader:
                yield Image.frombytes("RGB", about["size"], data)
        except (OSError, RuntimeError) as error:
            raise UserError(f"{video}: is not a video that ffmpeg can read to its end.") from error
