"""A recording: one HDF5 file for one episode. docs/formats.md describes the layout."""

import hashlib
import itertools
import json
import os
from collections.abc import Iterable, Iterator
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
from logic.world.state import ACTOR, Actor, Guise, Player, Sector, Table, WorldState
from logic.world.validation import validate_state
from training.record.hdf5_writer import new_hdf5

FORMAT_VERSION = 2  # differs from 1 only in allowing a recording without states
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
    about: dict[str, str | int],
    tics: Iterable[Tic | tuple[Action, None, NDArray[np.uint8]]],
    cuts: Iterable[int] = (),
) -> int:
    """Returns the number of tics written. An episode with none writes no file. One without `wads` has no states.

    The cuts that the states show are marked, and so are the rows in `cuts`.
    """
    tics = iter(tics)
    if (first := next(tics, None)) is None:
        return 0
    actions: list[tuple[float, ...]] = []
    states: list[WorldState] = []
    with new_hdf5(path) as (file, disk):
        shape = (HEIGHT, WIDTH, 3)
        frames = file.create_dataset(
            "frames", (0, *shape), np.uint8, maxshape=(None, *shape), chunks=(1, *shape), compression="lzf"
        )
        for action, state, frame in itertools.chain([first], tics):
            frames.resize(len(actions) + 1, axis=0)
            frames[len(actions)] = frame
            disk.check(path)
            actions.append(astuple(action))
            states += [state] if state else []
        file["actions"] = np.array(actions, _ACTION)
        file.attrs.update(about, format_version=FORMAT_VERSION)
        if wads and states:
            files = zip(wads.portable_paths, wads.checksums, strict=True)
            identities = [{"path": path, "sha256": checksum} for path, checksum in files]
            file.attrs.update(map=states[0].map, wads=json.dumps(identities))
            _write_states(file, states)
        marks = read_cuts(file)
        marks[[row for row in cuts if row]] = True
        file["cuts"] = marks
    return len(actions)


def _write_states(file: h5py.File, states: list[WorldState]) -> None:
    file["states"] = [json.dumps(_plain(state)) for state in states]
    sectors = np.stack([state.sectors.columns for state in states])
    file.create_dataset("sectors", data=sectors, chunks=(1, sectors.shape[1]), compression="lzf")
    actors = np.concatenate([state.actors.columns for state in states])
    file.create_dataset("actors", data=actors, maxshape=(None,), chunks=(512,), compression="lzf")
    file["actor_starts"] = np.cumsum([0] + [len(state.actors) for state in states])


def _plain(state: WorldState) -> dict[str, Any]:
    """What only a mod brings about is left out where there is none of it."""
    modded = {"scales": dict(state.scales), "scrolled": list(state.scrolled.items()), "message": state.message}
    modded["guises"] = {kind: astuple(guise) for kind, guise in state.guises.items()}
    moment = {"tic": state.tic, "clock": state.clock, "outcome": state.outcome, "switches": state.switches}
    return moment | {"player": state.player.to_dict()} | {name: value for name, value in modded.items() if value}


class Episode:
    """A recording, which is read from disk only as its parts are asked for."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with h5py.File(path, "r") as file:
                check_version(path, file.attrs["format_version"], FORMAT_VERSION)
                self.has_states = "wads" in file.attrs or "states" in file
                self.map, self.policy = str(file.attrs["map"]) if self.has_states else "", str(file.attrs["policy"])
                self._identities = json.loads(file.attrs["wads"]) if self.has_states else []
                shapes = {name: file[name].shape for name in ("frames", "actions", *_STATE_DATASETS * self.has_states)}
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

    @property
    def wad_checksums(self) -> str:
        return " ".join(identity["sha256"] for identity in self._identities)

    @cached_property
    def wads(self) -> WadStack:
        """The WADs that it was played with, or Freedoom 2 if it has no states."""
        return _stack(*((self._locate(**identity), identity["sha256"]) for identity in self._identities))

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
            return validate_state(self._state(index))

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
        tables = Table(actors, Actor), Table(self.read("sectors", index), Sector)
        level, player = _level(self.wads, self.map), Player.from_dict(known["player"])
        moment, guises = (level, known["tic"], known["clock"], known["outcome"]), dict(known.get("guises", {})).items()
        return WorldState(
            *moment,
            player,
            *tables,
            tuple(known["switches"]),
            scales=known.get("scales", {}),
            guises={kind: Guise(width, tuple(map(str, ranges)), alpha) for kind, (width, ranges, alpha) in guises},
            scrolled=dict(known.get("scrolled", ())),
            message=str(known.get("message", "")),
        )

    def _locate(self, path: str, sha256: str) -> Path:
        """Recordings travel, so a WAD is also looked for beside them and in the vizdoom package."""
        name = PureWindowsPath(path).name  # which knows both systems' separators
        found = list(filter(os.path.isfile, (self.path.parent / name, Path(path), bundled_file(name))))
        if not found:
            raise UserError(f"{self.path}: needs {path}, which is missing. Put it there, or beside the recording.")
        if right := next((each for each in found if _checksum(each, each.stat().st_mtime_ns) == sha256), None):
            return right
        raise UserError(f"{self.path}: {found[0]} has changed since this was recorded.")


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
