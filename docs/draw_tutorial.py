"""Writes the tutorial's bare map, follows its steps, and draws its pictures: python docs/draw_tutorial.py"""

import re
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from hybrid import Action, Game
from logic.wad.stack import pack_wad
from training.evaluation.clips import sheet
from training.evaluation.rules.arenas import Arena, Room, special
from training.evaluation.rules.scripts import thing

DOCS = Path(__file__).parent
BARE = Arena(
    [
        Room(384),
        Room(192, -16, 160, {"id": 1}),
        Room(128),
        Room(16, ceiling=0, entry=special(26), wall="BIGDOOR2"),
        Room(128),
        Room(64, sector={"texturefloor": "GATE1"}, entry=special(52)),
    ],
    width=384,
)


def write_map(path: Path, arena: Arena) -> Path:
    path.write_bytes(pack_wad([("MAP01", b""), ("TEXTMAP", arena.text().encode()), ("ENDMAP", b"")]))
    return path


def draw_tutorial(folder: Path) -> None:
    bare = write_map(DOCS.parent / "examples" / "bare.wad", BARE)
    rooms = list(BARE.rooms)
    rooms[1] = replace(rooms[1], sector={"id": 1, "texturefloor": "FLAT14", "lightlevel": 255})
    things = [thing("bluecard", 416), thing("shotgun", 128, 32), thing("shellbox", 160, -48)]
    vault = write_map(folder / "vault.wad", replace(BARE, rooms=rooms, things=things))
    (rules := folder / "vault.toml").write_text(
        re.findall(r"```toml\n(.*?)```", (DOCS / "reference" / "tutorial.md").read_text(), re.S)[0]
    )
    frames = {}
    for caption, wad in (("The bare map", bare), ("Furnished", vault)):
        with Game(wad=wad, engine="native") as game:
            frames[caption] = game.step(Action())
    with Game(wad=vault, rules=rules) as game:
        while not game.state.player.keys:
            game.step(Action(forward=0.6))
        frames["With the key taken"] = [game.step(Action(forward=-1)) for _ in range(18)][-1]
    sheet(frames).save(DOCS / "tutorial.webp", quality=90)
    for wad in (bare, vault):
        subprocess.run([sys.executable, "-m", "hybrid", "check", wad, "--picture", DOCS / "tutorial-route.png"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        draw_tutorial(Path(name))
