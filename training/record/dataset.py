"""Recordings for a torch `DataLoader`."""

import json
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.lib.recfunctions import structured_to_unstructured
from torch.utils.data import Dataset

from logic.io.errors import UserError
from logic.wad.art import Art
from logic.world.hiding import PLACE_FIELDS, read_fields
from logic.world.state import WorldState
from renderer.gbuffer.pixels import PIXEL
from renderer.gbuffer.rasterizer import Rasterizer
from renderer.models.own_code import field_values
from training.record.episode import Episode, open_episodes
from training.record.recorder import GALLERY

# The columns of `player`, each with the field of the state that it belongs to.
PLAYER = dict.fromkeys(("x", "y", "z", "angle"), "pose") | {name: name for name in ("health", "armor", "weapon")}


class Clips(Dataset[dict[str, Any]]):
    """Every run of `length` tics of play in a folder that spans no cut. A clip is read from disk when asked for.

    docs/reference/recordings.md says what a clip holds. Each of `fields` is a function of a state.
    """

    def __init__(
        self,
        folder: str | Path,
        length: int = 1,
        state: bool = False,
        gbuffer: bool = False,
        fields: Sequence[Callable[[WorldState], Any]] = (),
        hide: str | Sequence[str] = (),
    ) -> None:
        self._gives_state, self._gives_gbuffer, self._fields, hidden = state, gbuffer, fields, read_fields(hide)
        play = [each.hiding(hidden) for each in open_episodes(Path(folder).expanduser()) if each.policy != GALLERY]
        for each in play:
            if (state or gbuffer or fields) and not each.has_some_state:
                raise UserError(f"{each.path}: has no states, so it can give only frames and actions.")
            if (places := sorted(each.hidden & PLACE_FIELDS.keys())) and (
                gbuffer or (hidden & {*places} and (state or fields))
            ):
                raise UserError(f"{each.path}: a whole state or a G-buffer cannot be given without the {places[0]}.")
        shots = [(each, shot) for each in play for shot in each.shots]
        self._shots, self.length = [(each, shot) for each, shot in shots if len(shot) >= length], length
        if length < 1 or not self._shots:
            longest = max((len(shot) for _, shot in shots), default=0)
            raise UserError(f"{folder}: length must be from 1 to {longest}, the most tics between cuts, not {length}.")
        self.episodes = list(dict.fromkeys(each for each, _ in self._shots))
        self._starts = np.cumsum([0, *(len(shot) - length + 1 for _, shot in self._shots)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __getitem__(self, index: int) -> dict[str, Any]:
        index = range(len(self))[index]
        number = int(np.searchsorted(self._starts, index, "right")) - 1
        episode, shot = self._shots[number]
        first = shot[index - int(self._starts[number])]
        rows, player = slice(first, first + self.length), np.full((self.length, len(PLAYER)), np.nan, np.float32)
        for tic, text in enumerate(episode.read("states", rows) if episode.has_some_state else ()):
            known = json.loads(text)["player"]
            player[tic] = [np.nan if field in episode.hidden else known[name] for name, field in PLAYER.items()]
        actions = structured_to_unstructured(episode.read("actions", rows), np.dtype(np.float32))
        arrays = {"frames": episode.read("frames", rows), "actions": actions, "player": player}
        clip: dict[str, Any] = {name: torch.from_numpy(array) for name, array in arrays.items()}
        if self._gives_state or self._gives_gbuffer or self._fields:
            clip |= self._from_states(episode, [episode.state(tic) for tic in range(rows.start, rows.stop)])
        return clip

    def _from_states(self, episode: Episode, states: list[WorldState]) -> dict[str, Any]:
        parts: dict[str, Any] = {
            function.__name__: torch.from_numpy(np.stack([field_values(function, each) for each in states]))
            for function in self._fields
        }
        if self._gives_state:  # as text, since a batch cannot stack tables of different lengths
            parts["states"] = f"[{', '.join(each.to_json() for each in states)}]"
        if self._gives_gbuffer:
            pixels = np.stack([_rasterizer(episode.art).draw(each).pixels for each in states])
            parts["gbuffer"] = {
                name: torch.from_numpy(pixels[name].astype(np.float32 if PIXEL[name].kind == "f" else np.int32))
                for name in PIXEL.names or ()
            }
        return parts


@cache
def _rasterizer(art: Art) -> Rasterizer:
    """ViZDoom's own water and fire stand still."""
    return Rasterizer(art, animate=False)
