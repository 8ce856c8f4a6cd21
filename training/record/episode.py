"""A recording: one HDF5 file for one episode. docs/formats.md describes the layout."""

import json
import zlib
from collections.abc import Iterable
from dataclasses import astuple
from functools import cache
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from logic.world.action import Action
from logic.world.art import Art
from logic.world.camera import HEIGHT, WIDTH
from logic.world.errors import UserError
from logic.world.files import check_version, replacing
from logic.world.level import read_level
from logic.world.state import ACTOR, Actor, Player, Sector, Table, WorldState
from logic.world.wad import WadStack, bundled_file

FORMAT_VERSION = 1
_ACTION = np.dtype(
    [(name, "f8") for name in ("forward", "strafe", "turn")]
    + [(name, "?") for name in ("attack", "use", "run")]
    + [("weapon", "u1")]
)

Tic = tuple[Action, WorldState, NDArray[np.uint8]]  # an action, and the state and frame that result from it


def write_episode(path: Path, wads: WadStack, about: dict[str, str | int], tics: Iterable[Tic]) -> int:
    """Returns the number of tics written. An episode with none leaves no file."""
    actions = []
    states: list[WorldState] = []
    with replacing(path) as temporary, h5py.File(temporary, "w") as file:
        shape = (HEIGHT, WIDTH, 3)
        frames = file.create_dataset(
            "frames", (0, *shape), np.uint8, maxshape=(None, *shape), chunks=(1, *shape), compression="lzf"
        )
        for action, state, frame in tics:
            frames.resize(len(states) + 1, axis=0)
            frames[len(states)] = frame
            actions.append(astuple(action))
            states.append(state)
        if states:
            files = zip(wads.portable_paths, wads.checksums, strict=True)
            identities = [{"path": path, "sha256": checksum} for path, checksum in files]
            file.attrs.update(about, format_version=FORMAT_VERSION, map=states[0].map, wads=json.dumps(identities))
            file["actions"] = np.array(actions, _ACTION)
            _write_states(file, states)
    if not states:
        path.unlink()
    return len(states)


def _write_states(file: h5py.File, states: list[WorldState]) -> None:
    file["states"] = [
        json.dumps(
            {"tic": s.tic, "clock": s.clock, "outcome": s.outcome, "switches": s.switches, "player": s.player.to_dict()}
        )
        for s in states
    ]
    sectors = np.stack([state.sectors.columns for state in states])
    file.create_dataset("sectors", data=sectors, chunks=(1, sectors.shape[1]), compression="lzf")
    actors = np.concatenate([state.actors.columns for state in states])
    file.create_dataset("actors", data=actors, maxshape=(None,), chunks=(512,), compression="lzf")
    file["actor_starts"] = np.cumsum([0] + [len(state.actors) for state in states])


class Episode:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._file = file = h5py.File(path, "r", rdcc_nbytes=0)
            check_version(path, file.attrs["format_version"], FORMAT_VERSION)
            self.map, self.policy = str(file.attrs["map"]), str(file.attrs["policy"])
            self._actions, self._actor_starts = file["actions"][:], file["actor_starts"][:]
            self._frames, self._states, self._sectors, self._actors = (
                file[name] for name in ("frames", "states", "sectors", "actors")
            )
            identities = json.loads(file.attrs["wads"])
        except (OSError, KeyError) as error:
            raise UserError(f"{path}: is not a whole recording: {error}") from error
        self.wads = _stack(*(self._locate(Path(identity["path"])) for identity in identities))
        for wad, checksum, identity in zip(self.wads.files, self.wads.checksums, identities, strict=True):
            if checksum != identity["sha256"]:
                raise UserError(f"{path}: {wad} has changed since this was recorded.")

    def __len__(self) -> int:
        return len(self._actions)

    @staticmethod
    def digest(episodes: "Iterable[Episode]") -> str:
        """Changes when a set of recordings does."""
        listing = " ".join(f"{each.path.name} {each.path.stat().st_size}" for each in episodes)
        return f"{zlib.crc32(listing.encode()):08x}"

    @property
    def art(self) -> Art:
        return art_of(self.wads)

    def frame(self, index: int) -> NDArray[np.uint8]:
        return self._frames[index]

    def action(self, index: int) -> Action:
        return Action(*self._actions[index].item())

    def players(self) -> list[Player]:
        return [Player.from_dict(json.loads(text)["player"]) for text in self._states[:]]

    def state(self, index: int) -> WorldState:
        known = json.loads(self._states[index])
        actors = self._actors[self._actor_starts[index] : self._actor_starts[index + 1]].astype(ACTOR, copy=False)
        tables = Table(actors, Actor), Table(self._sectors[index], Sector)
        level, player = _level(self.wads, self.map), Player.from_dict(known["player"])
        return WorldState(
            level, known["tic"], known["clock"], known["outcome"], player, *tables, tuple(known["switches"])
        )

    def _locate(self, recorded: Path) -> Path:
        """Recordings travel, so a WAD is also looked for beside them and in the vizdoom package."""
        return next(
            (
                path
                for path in (self.path.with_name(recorded.name), recorded, bundled_file(recorded.name))
                if path.exists()
            ),
            recorded,
        )


def open_episodes(folder: Path) -> list[Episode]:
    paths = sorted(path for path in folder.glob("*.h5") if not path.name.startswith("."))
    if not paths:
        raise UserError(f"{folder}: holds no recordings. Make some with `hybrid-doom record`.")
    return [Episode(path) for path in paths]


@cache
def _stack(iwad: Path, *add_ons: Path) -> WadStack:
    return WadStack(add_ons, iwad)


art_of = cache(Art)
_level = cache(read_level)
