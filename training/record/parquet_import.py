"""Makes recordings of Parquet files: the public Doom sets', or those that `recordings export` wrote."""

import itertools
import json
import math
import re
import tempfile
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from logic.io.errors import UserError
from logic.io.files import WRONG_VALUES, make_folder
from logic.io.outputs import check_output_file
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from logic.world.action import Action
from logic.world.hiding import hide, read_fields
from logic.world.state import WorldState
from logic.world.validation import validate_state
from training.record.action_columns import BUTTON_COLUMNS, FIELD_COLUMNS, NUMBER_COLUMN, ActionColumns, ActionMapping
from training.record.episode import art_of, locate_wads, write_episode
from training.record.folder import check_recordings_folder
from training.record.parquet_rows import Row, decode_frame, parquet_files, read_rows
from training.record.partial_states import STATE_COLUMNS, PartialStates, fields_in
from training.record.stored_state import from_text

ABOUT = "recording"  # a column that only our own export has
_ACTION_COLUMNS = {NUMBER_COLUMN, *BUTTON_COLUMNS, *FIELD_COLUMNS} - {"weapon"}  # alone, that is the one in hand
_USED = {"frame", "episode", "step", *_ACTION_COLUMNS, *STATE_COLUMNS}
_FASTEST = 32.0  # map units a tic


@dataclass(frozen=True)
class ParquetOptions:
    mapping: ActionMapping | None = None
    action_first: bool = False  # a row's action led to its frame; otherwise it was taken on seeing that frame
    tics_per_row: int = 1
    wads: WadStack | None = None
    map: str | None = None


def import_parquet(source: Path, out: Path, options: ParquetOptions, overwrite: bool = False) -> tuple[int, int]:
    """Returns how many episodes and tics it has written. If any episode is refused, none is written."""
    paths, written = parquet_files(source), dict[str, int]()
    check_recordings_folder(out, overwrite)
    prefix = f"{source.resolve().stem.lstrip('.')[:60]}-{zlib.crc32(bytes(source.resolve())):08x}"
    rows = tqdm(((path, row) for path in paths for row in read_rows(path)), "importing", unit="tic", delay=2)
    usual_wads, seen = options.wads or WadStack(), set[tuple[Path, Any]]()
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=make_folder(out)) as partial:
        for episode, own in _episodes(iter(rows)):
            path, first = next(own)
            if (path, episode) in seen:
                raise UserError(
                    f"{path}: the rows of episode {episode} are not together. Sort them by episode and step."
                )
            seen.add((path, episode))
            name = f"{prefix}-{len(written):05d}.h5"
            check_output_file(out / name, overwrite, paths)
            if not written and ABOUT not in first and (others := [each for each in first if each not in _USED]):
                warnings.warn(f"{path}: these columns are left out: {', '.join(others)}.", stacklevel=1)
            reader = _Episode(path, first, options, usual_wads)
            tics = reader.tics(itertools.chain([(path, first)], own))
            about = {"policy": reader.policy}
            written[name] = write_episode(Path(partial) / name, reader.wads, about, tics, reader.cuts, finds_cuts=False)
        if not written:
            raise UserError(f"{source}: holds no rows.")
        for name in written:
            (Path(partial) / name).replace(out / name)
    return len(written), sum(written.values())


def _episodes(rows: Iterator[tuple[Path, Row]]) -> Iterator[tuple[Any, Iterator[tuple[Path, Row]]]]:
    """An episode goes on into the next file only if its steps do, since files may each count episodes from 0."""
    number, before = 0, None

    def key(item: tuple[Path, Row]) -> tuple[int, Any]:
        nonlocal number, before
        path, row = item
        if before and path != before[0]:
            steps = before[1].get("step"), row.get("step")
            number += "episode" not in row or None in steps or not steps[0] < steps[1]
        before = item
        return number, row.get("episode")

    return ((episode, own) for (_, episode), own in itertools.groupby(rows, key))


class _Episode:
    """Turns one episode's rows into tics, and notes its `cuts` as it goes."""

    def __init__(self, path: Path, first: Row, options: ParquetOptions, wads: WadStack) -> None:
        self._options, self._is_ours, self.cuts = options, ABOUT in first, list[int]()
        self.wads: WadStack | None = None
        self._partial: PartialStates | None = None
        self.policy, self._step_gap = "imported", math.inf
        try:
            if not _ACTION_COLUMNS & first.keys():
                raise UserError(f"has no column of actions, such as action or MOVE_FORWARD. It has {', '.join(first)}.")
            names = first.keys() - (set() if self._is_ours else {"weapon"})
            self._names, self._actions = names, ActionColumns(names, options.mapping, options.tics_per_row)
            if self._is_ours:
                self._open_export(path, json.loads(first[ABOUT]))
            elif (is_of_level := bool(options.wads or options.map)) or fields_in(first):
                self.wads = wads
                self._partial = PartialStates(first, art_of(wads), read_level(wads, options.map), is_of_level)
        except UserError as error:
            raise UserError(str(error) if str(error).startswith(str(path)) else f"{path}: {error}") from error
        except WRONG_VALUES as error:
            raise UserError(f"{path}: its column {ABOUT} is damaged ({error}).") from error

    def tics(self, rows: Iterator[tuple[Path, Row]]) -> Iterator[Any]:
        before: Row | None = None
        for tic, (path, row) in enumerate(rows):
            try:
                state = self._state(tic, row)
                acting = row if self._is_ours or self._options.action_first else before
                action = self._actions.action({name: acting.get(name) for name in self._names}) if acting else Action()
                self.cuts += [tic] * bool(before and self._is_cut(before, row))
                yield action, state, decode_frame(row["frame"])
            except (UserError, *WRONG_VALUES) as error:
                episode = f"episode {row['episode']}, " if "episode" in row else ""
                raise UserError(f"{path}: {episode}frame {tic}: {error}") from error
            before = row

    def _open_export(self, path: Path, about: dict[str, Any]) -> None:
        if self._options != ParquetOptions(wads=self._options.wads):
            raise UserError("was written by `recordings export`, and says itself what its rows mean.")
        self.policy, self._lacks = re.sub(r"\W", "-", str(about["policy"])), read_fields(about["lacks"])
        if identities := about["wads"]:
            self.wads = self._options.wads or locate_wads(path, identities)
            if list(self.wads.checksums) != [each["sha256"] for each in identities]:
                raise UserError(f"was played with {', '.join(each['path'] for each in identities)}. Give those WADs.")
            self._level = read_level(self.wads, about["map"])

    def _state(self, tic: int, row: Row) -> WorldState | None:
        if self._partial:
            return self._partial.state(tic, row)
        return hide(validate_state(from_text(self._level, row["state"])), self._lacks) if self.wads else None

    def _is_cut(self, before: Row, row: Row) -> bool:
        """Where rows are missing, or the player is further on than anyone can run."""
        if "step" in row:
            if (gap := row["step"] - before["step"]) <= 0:
                raise UserError(f"step {row['step']} follows {before['step']}. Sort the rows by episode and step.")
            self._step_gap = 1 if self._is_ours else min(self._step_gap, gap)
            if gap > self._step_gap:
                return True
        if self._is_ours:
            return bool(row["cut"])
        if "pose" not in fields_in(row):
            return False
        moved = math.hypot(row["pos_x"] - before["pos_x"], row["pos_y"] - before["pos_y"])
        return moved > _FASTEST * (self._options.tics_per_row + 1)
