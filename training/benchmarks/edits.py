"""How long the editor takes from an edit to the frame that shows it, in the window."""

import os
import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import numpy as np

from hybrid.frontends.editor.app import Editor
from hybrid.frontends.editor.dreaming import dream_at, new_dream
from hybrid.frontends.editor.selection import delete, move, place_thing
from hybrid.frontends.editor.view import pick_in_view
from hybrid.frontends.window.screen import has_display
from hybrid.game.game import Game
from logic.engines.native.terrain import heading
from logic.io.limits import MAX_SEED
from logic.wad.mapfile.changes import Address

_BARREL, _AHEAD = 2035, 40
_FLOOR_PIXEL = 0.3, 0.85  # shares of the view: near the feet, and beside the weapon


def time_edits(maps: Sequence[str], rounds: int, settings: Mapping[str, Any]) -> dict[str, dict[str, dict[str, float]]]:
    """By map and kind of edit: `median_ms` and `worst_ms`. `settings` are arguments of `Game`.

    An open editor also waits for its next frame before it sees the edit, which is up to a tic more.
    """
    figures = {}
    with patch.dict(os.environ, {} if has_display() else {"SDL_VIDEODRIVER": "dummy"}):
        for name in maps:
            with Game(name, **{**settings, "engine": "native"}) as game, closing(Editor(game)) as editor:
                _time_round(editor)  # compiles kernels
                times = defaultdict(list)
                for _ in range(rounds):
                    for kind, seconds in _time_round(editor).items():
                        times[kind].append(1000 * seconds)
                figures[game.state.map] = {
                    kind: {"median_ms": float(np.median(each)), "worst_ms": max(each)} for kind, each in times.items()
                }
    return figures


def _time_round(editor: Editor) -> dict[str, float]:
    game, times = editor.workspace.game, {}
    editor.frame()
    for kind, edit in _edits(editor):
        before, start = game.drawing, time.perf_counter()
        edit()
        editor.update()
        editor.present()
        times[kind] = time.perf_counter() - start
        assert before and game.drawing
        if (before.conditions.pixels == game.drawing.conditions.pixels).all():
            raise RuntimeError(f"In {game.state.map}, the edit {kind!r} is not in view, so it cannot be timed.")
        editor.frame()
    return times


def _edits(editor: Editor) -> Iterator[tuple[str, Callable[[], object]]]:
    """Each is in view from the start, and together they leave the map as it was."""
    workspace, view, pointer = editor.workspace, editor.ui.layout.view, editor.pointer
    opened, art, player = workspace.draft, workspace.art, workspace.game.state.player
    (east, north), pixel = heading(player.angle), np.multiply(view.size, _FLOOR_PIXEL).astype(int) + view.topleft
    floor = pick_in_view(workspace, view, (pixel[0], pixel[1]))
    sector = floor.number if floor and floor.what == "sector" else player.sector
    height, light, flat = (Address("sectors", sector, name) for name in ("floor", "light", "floor_flat"))

    def setting(address: Address, value: Any) -> Callable[[], None]:
        return lambda: workspace.change(workspace.draft.with_value(address, value))

    def place() -> None:
        pointer.selection = place_thing(workspace, _BARREL, player.x + _AHEAD * east, player.y + _AHEAD * north)

    yield "place a thing", place
    yield "move a thing", lambda: move(workspace, pointer.selection, player.x + 48 * east, player.y + 48 * north)
    yield "delete a thing", lambda: delete(workspace, pointer.selection)
    pointer.selection = floor or pointer.selection
    yield "height", setting(height, opened.value(height) - 8)
    yield "light", setting(light, (opened.value(light) + 128) % 256)
    yield "material", setting(flat, "FLAT14" if opened.value(flat) != "FLAT14" else "FLAT1")
    yield "undo", workspace.undo
    yield "counter", lambda: workspace.edit({"set": "player.health", "to": 42})
    yield "undo a counter", workspace.undo
    setting(flat, new_dream(art, workspace.draft, "flat"))()
    editor.frame()
    dream = dream_at(art, workspace.draft, flat)
    assert dream
    # A seed that was dreamed before would come from the cache.
    yield (
        "reroll a dream",
        lambda: workspace.change(replace(workspace.draft, seeds={dream: secrets.randbelow(MAX_SEED)})),
    )
    workspace.change(opened)
