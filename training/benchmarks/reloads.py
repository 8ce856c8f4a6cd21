"""How long a running game takes from a file being saved to the frame that shows it."""

import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from hybrid.game.game import Game
from hybrid.session.reloading import Reloader
from logic.wad.stack import WadStack, pack_wad
from logic.world.action import TICS_PER_SECOND

_LIGHT_AT = 20  # in a sector's record


def time_reloads(
    maps: Sequence[str], rounds: int, settings: Mapping[str, Any]
) -> dict[str, dict[str, dict[str, float]]]:
    """By map and kind of reload: `median_ms` and `worst_ms`. Each map is copied to a WAD of its own."""
    figures: dict[str, dict[str, dict[str, float]]] = {}
    with tempfile.TemporaryDirectory(prefix="hybrid-doom-") as folder:
        wad, rules = Path(folder) / "mine.wad", Path(folder) / "mine.toml"
        for name, holder in map(WadStack().find_map, maps):
            for what, path in (("the rules", rules), ("the WAD", wad), ("the WAD, under ViZDoom", wad)):
                wad.write_bytes(_with_light(name, holder.maps[name], 0))
                rules.write_text("", encoding="utf-8")
                with Game(name, wad, rules=None if "ViZDoom" in what else rules, **settings) as game:
                    versions = [
                        _with_light(name, holder.maps[name], n) if path == wad else f"player.health = {n}".encode()
                        for n in range(100, 100 + rounds)
                    ]
                    times = [_time_reload(game, path, version) for version in versions]
                figures.setdefault(name, {})[f"save {what}"] = {"median_ms": median(times), "worst_ms": max(times)}
    return figures


def _time_reload(game: Game, path: Path, version: bytes) -> float:
    game.redraw()
    reloader, engine, start = Reloader(game), game.engine, time.perf_counter()
    path.write_bytes(version)
    while not (notice := reloader.poll()):
        time.sleep(1 / TICS_PER_SECOND)
    if game.engine is engine:
        raise RuntimeError(notice)
    game.redraw()
    return 1000 * (time.perf_counter() - start)


def _with_light(name: str, lumps: dict[str, bytes], light: int) -> bytes:
    sectors = bytearray(lumps["SECTORS"])
    sectors[_LIGHT_AT] = light
    return pack_wad([(name, b""), *(lumps | {"SECTORS": bytes(sectors)}).items()])
