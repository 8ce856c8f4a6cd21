"""A recording: one HDF5 file for one episode. docs/formats.md describes the layout."""

import copy
import hashlib
import itertools
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import astuple
from functools import cache, cached_property, lru_cache
from pathlib import Path, PureWindowsPath
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from logic.io.errors import UserError
from logic.io.files import WRONG_VALUES, check_version
from logic.wad.art import Art
from logic.wad.level import read_level
from logic.wad.stack import WadStack, bundled_file
from logic.world.action import Action
from logic.world.camera import HEIGHT, WIDTH
from logic.world.cuts import Cuts, read_cuts, shots_of
from logic.world.hiding import hide, read_fields
from logic.world.state import ACTOR, Player, WorldState
from logic.world.validation import validate_state
from training.record.hdf5_writer import new_hdf5
from training.record.stored_state import plain_parts, state_of

FORMAT_VERSION = 3  # 2 allowed a recording without states, and 3 one whose states lack some fields
_BATCH = 16  # tics
_MAX_OPEN = 16  # an open file costs memory and a descriptor, and a set may have thousands
_FAULTS = (OSError, RuntimeError, MemoryError, *WRONG_VALUES)
_STATE_DATASETS = ("states", "sectors", "actors", "actor_starts")
_ACTION = np.dtype(
    [(name, "f8") for name in ("forward", "strafe", "turn")]
    + [(name, "?") for name in ("attack", "use", "run")]
    + [("weapon", "u1")]
)

Tic = tuple[Action, WorldState, NDArray[np.uint8]]  # an action, and the state and frame that result from it


def write_episode(
    path: Path,
    wads: WadStack | None,
    about: Mapping[str, str | int],
    tics: Iterable[Tic | tuple[Action, None, NDArray[np.uint8]]],
    cuts: Iterable[int] = (),
    finds_cuts: bool = True,
) -> int:
    """Returns the number of tics written. An episode with none writes no file. One without `wads` has no states.

    The rows in `cuts`, which is read last, are marked. If it `finds_cuts`, so are those that the states show.
    """
    tics = iter(tics)
    if (first := next(tics, None)) is None:
        return 0
    tics = itertools.chain([first], tics)
    with new_hdf5(path) as (file, disk):
        file.attrs.update(about, format_version=FORMAT_VERSION)
        if wads and (state := first[1]):
            files = zip(wads.portable_paths, wads.checksums, strict=True)
            file.attrs.update(map=state.map, wads=json.dumps([{"path": path, "sha256": each} for path, each in files]))
            file.attrs.update({"lacks": " ".join(sorted(state.hidden))} if state.hidden else {})
            _append(file, "actor_starts", np.zeros(1, np.int64), 512)
        while batch := list(itertools.islice(tics, _BATCH)):
            actions, states, frames = zip(*batch, strict=True)
            _append(file, "frames", np.stack(frames), 1)
            _append(file, "actions", np.array([*map(astuple, actions)], _ACTION), 64)
            if "wads" in file.attrs:
                _append_states(file, states)
            disk.check(path)
        marks = read_cuts(file) if finds_cuts else np.zeros(len(file["actions"]), bool)
        marks[[row for row in cuts if row]] = True
        file["cuts"] = marks
    return len(marks)


def _append(file: h5py.File, name: str, rows: NDArray[Any], chunk: int) -> None:
    """A few tics at a time, so that memory does not limit an episode's length."""
    if name not in file:
        shape = rows.shape[1:]
        file.create_dataset(
            name, (0, *shape), rows.dtype, maxshape=(None, *shape), chunks=(chunk, *shape), compression="lzf"
        )
    (stored := file[name]).resize(len(stored) + len(rows), axis=0)
    stored[len(stored) - len(rows) :] = rows


def _append_states(file: h5py.File, states: Sequence[WorldState]) -> None:
    _append(file, "states", np.array([json.dumps(plain_parts(each)) for each in states], h5py.string_dtype()), 64)
    _append(file, "sectors", np.stack([each.sectors.columns for each in states]), 1)
    _append(file, "actors", np.concatenate([each.actors.columns for each in states]), 512)
    _append(file, "actor_starts", file["actor_starts"][-1] + np.cumsum([len(each.actors) for each in states]), 512)


class Episode:
    """A recording, which is read from disk only as its parts are asked for."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with h5py.File(path, "r") as file:
                check_version(path, file.attrs["format_version"], FORMAT_VERSION)
                self.has_some_state, self.policy = "wads" in file.attrs or "states" in file, str(file.attrs["policy"])
                self.hidden = read_fields(str(file.attrs.get("lacks", "")))
                self.has_states = self.has_some_state and not self.hidden  # whole ones, as the G-buffer needs
                self._level_name = str(file.attrs["map"]) if self.has_some_state else ""
                self.map = "" if "map" in self.hidden else self._level_name
                self._identities = json.loads(file.attrs["wads"]) if self.has_some_state else []
                names = ("frames", "actions", *_STATE_DATASETS * self.has_some_state)
                shapes = {name: file[name].shape for name in names}
                fields = file["actions"].dtype.names
            self._length = shapes["actions"][0]
            self._identities = [{name: str(each[name]) for name in ("path", "sha256")} for each in self._identities]
        except _FAULTS as error:
            raise UserError(f"{path}: is not a whole recording: {error}") from error
        if fields != _ACTION.names:
            raise UserError(f"{path}: its actions must be records of {', '.join(_ACTION.names or ())}.")
        if shapes["frames"] != (needed := (self._length, HEIGHT, WIDTH, 3)):
            raise UserError(f"{path}: its frames are {shapes['frames']}, and its actions call for {needed}.")

    def __len__(self) -> int:
        return self._length

    def hiding(self, fields: frozenset[str]) -> "Episode":
        """The same recording, whose states do not tell these fields."""
        other = copy.copy(self)
        other.hidden = self.hidden | fields
        return other

    @property
    def wad_checksums(self) -> str:
        return " ".join(identity["sha256"] for identity in self._identities)

    @cached_property
    def wads(self) -> WadStack:
        """The WADs that it was played with, or Freedoom 2 if it has no states."""
        return locate_wads(self.path, self._identities)

    @cached_property
    def cuts(self) -> Cuts:
        """For each tic, whether its frame does not follow from the one before."""
        with self._reading("cuts"):
            return read_cuts(_datasets(self, os.getpid()))

    @cached_property
    def shots(self) -> list[range]:
        """The runs of tics between cuts."""
        return shots_of(self.cuts)

    def shot_at(self, index: int) -> range:
        return next(shot for shot in self.shots if index in shot)

    @property
    def art(self) -> Art:
        return art_of(self.wads)

    def read(self, name: str, rows: int | slice = slice(None)) -> Any:
        """Rows of a dataset, as they are stored."""
        with self._reading(name):
            return _datasets(self, os.getpid())[name][rows]

    def frame(self, index: int) -> NDArray[np.uint8]:
        return self.read("frames", index)

    def action(self, index: int) -> Action:
        with self._reading("actions"):
            return Action(*self.read("actions", index).item())

    def players(self) -> list[Player]:
        with self._reading("states"):
            return [Player.from_dict(json.loads(text)["player"]) for text in self.read("states")]

    def state(self, index: int) -> WorldState:
        with self._reading("states"):
            return hide(validate_state(self._state(index)), self.hidden)

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except _FAULTS as error:
            raise UserError(f"{self.path}: its {name} cannot be read: {error}") from error

    def _state(self, index: int) -> WorldState:
        known = json.loads(self.read("states", index))
        actors = self.read("actors", slice(*self.read("actor_starts", slice(index, index + 2)))).astype(
            ACTOR, copy=False
        )
        return state_of(_level(self.wads, self._level_name), known, actors, self.read("sectors", index))


def locate_wads(owner: Path, identities: Iterable[Mapping[str, str]]) -> WadStack:
    """The WADs that the file `owner` names, each by its `path` and `sha256`."""
    return _stack(*((_locate(owner, each["path"], each["sha256"]), each["sha256"]) for each in identities))


def _locate(owner: Path, path: str, sha256: str) -> Path:
    """Recordings travel, so a WAD is also looked for beside them and in the vizdoom package."""
    name = PureWindowsPath(path).name  # which knows both systems' separators
    found = list(filter(os.path.isfile, (owner.parent / name, Path(path), bundled_file(name))))
    if not found:
        raise UserError(f"{owner}: needs {path}, which is missing. Put it there, or beside the recording.")
    if right := next((each for each in found if _checksum(each, each.stat().st_mtime_ns) == sha256), None):
        return right
    raise UserError(f"{owner}: {found[0]} has changed since this was recorded.")


def open_episodes(folder: Path) -> list[Episode]:
    paths = sorted(path for path in folder.glob("*.h5") if not path.name.startswith("."))
    if not paths:
        raise UserError(f"{folder}: holds no recordings. Make some with `hybrid-doom record`.")
    return [Episode(path) for path in paths]


@lru_cache(_MAX_OPEN)
def _datasets(episode: Episode, process: int) -> dict[str, h5py.Dataset]:
    """A forked `process`, such as a DataLoader's worker, opens the file for itself."""
    return dict(h5py.File(episode.path, "r", rdcc_nbytes=0))


@cache
def _checksum(path: Path, modified: int) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise UserError(f"{path}: cannot read this WAD: {error.strerror}.") from error


@cache
def _stack(*files: tuple[Path, str]) -> WadStack:
    """Each path comes with its checksum, so that a WAD which has been edited is read again."""
    paths = [path for path, _ in files]
    return WadStack(paths[1:], paths[0] if paths else None)


art_of = cache(Art)
_level = cache(read_level)
