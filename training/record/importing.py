"""Makes a recording of a ViZDoom demo, or of frames and actions from anywhere."""

import re
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import imageio_ffmpeg
import numpy as np
from PIL import Image
from tqdm import tqdm

from logic.engines.vizdoom.engine import WARM_UP_TICS, VizdoomEngine
from logic.engines.vizdoom.process import Process
from logic.io.errors import UserError
from logic.io.files import make_folder
from logic.io.outputs import Paths, check_output_file
from logic.wad.level import Level, read_level
from logic.wad.stack import WadStack
from logic.world.action import TICS_PER_SECOND, Action, read_actions
from logic.world.camera import HEIGHT, WIDTH
from renderer.conditions.history import Frame
from training.record.action_columns import ActionMapping
from training.record.action_table import read_action_table
from training.record.demo_file import Demo, read_demo
from training.record.episode import Tic, art_of, write_episode
from training.record.folder import check_recordings_folder

_GIVE_WADS = "Give the WADs that it was played with."
_PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".webp", ".ppm", ".tif", ".tiff")
_LEAD_TICS = 1  # that a demo holds before the first whose action ViZDoom reports
_SPARE_TICS = 4  # by which a demo may outlast its replay
_MAX_SWITCH_TICS = 105  # from asking for a weapon to holding it: the old one may have to finish its shot


def import_demo(demo: Path, out: Path, wads: WadStack, overwrite: bool = False) -> tuple[Path, int]:
    """Plays the demo twice: once for its actions, and again to record it, since the tracker needs each action first."""
    contents = read_demo(demo)
    level = read_level(wads, contents.map)
    if wads.find_map(level.name)[1] is wads.iwad and any(each.maps for each in wads.wads[1:]):
        raise UserError(f"{demo}: was played on {level.name}, which {wads.files[-1]} does not have. {_GIVE_WADS}")
    path = _claim_name(out, demo, overwrite, wads.files)
    actions = _replay(demo, contents, wads, level)
    if not (actions := actions[WARM_UP_TICS:]):
        raise UserError(f"{demo}: ends within the {WARM_UP_TICS} tics in which the weapon rises, which are left out.")

    def tics(engine: VizdoomEngine) -> Iterator[Tic]:
        for action in tqdm(actions, "importing", unit="tic", delay=2):
            if engine.step(action).outcome:
                return
            yield action, engine.state, engine.reference_frame()

    with closing(VizdoomEngine(wads, art_of(wads), level, demo=demo)) as engine:
        return path, write_episode(path, wads, {"policy": "demo"}, tics(engine))


def _replay(demo: Path, contents: Demo, wads: WadStack, level: Level) -> list[Action]:
    actions: list[Action] = []
    weapons = []
    with closing(Process(wads, level.name, 3, 0, start=level.borrowed_start, demo=demo)) as process:
        process.advance(Action())  # drawn, because an undrawn tic does not report its action
        while not process.outcome():
            actions.append(process.last_action())
            weapons.append(int(process.number("SELECTED_WEAPON")))
            process.advance(Action())
    # ViZDoom stops recording at a death or an exit, so a replay that ends early has gone another way.
    if len(actions) + _SPARE_TICS < contents.tics:
        cause = f"holds {contents.tics:,} tics, but with {wads.files[-1].name} the game ends after {len(actions):,}."
        raise UserError(f"{demo}: {cause} {_GIVE_WADS}")
    # A demo says when a weapon was asked for, but its slot shows only once the player holds it.
    requests = [tic - _LEAD_TICS for tic in contents.weapon_requests]
    for tic in range(1, len(weapons)):
        if weapons[tic] != weapons[tic - 1] and weapons[tic] in range(1, 8):
            if asked := [each for each in requests if 0 <= each < tic <= each + _MAX_SWITCH_TICS]:
                actions[asked[-1]] = replace(actions[asked[-1]], weapon=weapons[tic])
            requests = [each for each in requests if each >= tic]
    return actions


def import_frames(
    source: Path,
    action_file: Path | None,
    out: Path,
    cuts: Sequence[int] = (),
    overwrite: bool = False,
    mapping: ActionMapping | None = None,
) -> tuple[Path, int]:
    """`source` is a video or a folder of pictures. Frame n shows the result of action n.

    `cuts` are the frames, counted from 0, that do not follow from the one before.
    """
    if not source.exists():
        raise UserError(f"{source}: there is no such file or folder.")
    if action_file is None:
        raise UserError(f"{source}: frames teach nothing without the actions that led to them. Give --actions.")
    is_table = action_file.suffix.lower() in (".csv", ".tsv")
    if action_file.suffix.lower() == ".parquet":
        raise UserError(
            f"{action_file}: --actions is a .csv or JSON Lines file. Parquet is imported with its own frames."
        )
    if mapping is not None and not is_table:
        raise UserError(f"{action_file}: holds whole actions, so it needs no --mapping.")
    actions = read_action_table(action_file, mapping) if is_table else read_actions(action_file)
    if wrong := [row for row in cuts if row not in range(len(actions))]:
        raise UserError(f"--cut must be a frame from 0 to {len(actions) - 1}, not {wrong[0]}.")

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

    path = _claim_name(out, source, overwrite, [action_file])
    return path, write_episode(path, None, {"policy": "imported"}, tics(), cuts)


def _claim_name(out: Path, source: Path, overwrite: bool, inputs: Paths) -> Path:
    """The name comes from the source's whole path, so sources of one name from different folders can share `out`."""
    check_recordings_folder(out, overwrite)
    source = source.resolve()
    path = make_folder(out) / f"{source.stem.lstrip('.')}-{zlib.crc32(bytes(source)):08x}.h5"
    return check_output_file(path, overwrite, [source, *inputs])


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
