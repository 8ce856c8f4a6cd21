"""Follows the tutorial to make its game's maps, art and sounds, and draws its pictures: python docs/draw_tutorial.py"""

import re
import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from hybrid import Action, Game
from hybrid.session.screens import title_screen
from hybrid.session.session import Session
from hybrid.worlds import generate
from logic.wad.mapfile.changes import Changes, MapThing
from logic.wad.mapfile.document import Document
from logic.wad.stack import WadStack
from training.evaluation.clips import sheet

DOCS = Path(__file__).parent
GAME = DOCS.parent / "examples" / "gem-heist"
MAP_SPOT, SPOT_ID, BLUE_KEY, PLAYER = 9001, 7, 5, 1
RATE = 11025


def make_maps() -> None:
    text = (DOCS / "reference" / "tutorial.md").read_text()
    for name, sentence in re.findall(r'generate gem-heist/maps/(\w+)\.wad "(.*?)"', text):
        path = generate(GAME / "maps" / f"{name}.wad", sentence, overwrite=True)
        if name != "MAP01":
            document = Document(WadStack(path), None)
            near = next(each for each in document.things if each.type == (BLUE_KEY if name == "MAP02" else PLAYER))
            spot = MapThing(*room_ahead(path, near), 0, MAP_SPOT, id=SPOT_ID)
            path.write_bytes(document.saved(Changes({len(document.things): spot})))


def room_ahead(path: Path, near: MapThing) -> tuple[float, float]:
    with Game(wad=path, engine="native") as game:
        game.edit({"set": "player.position", "to": [near.x, near.y]}, {"set": "player.angle", "to": near.angle})
        (spawn,) = game.prompt("a hell knight 256 units away")
    return spawn["x"], spawn["y"]


def draw_sprites() -> None:
    for frame, (light, dark) in {"A": ("#7dff9a", "#14a840"), "B": ("#d2ffdc", "#2fd060")}.items():
        pen = ImageDraw.Draw(gem := Image.new("RGBA", (17, 18)))
        pen.polygon([(4, 0), (12, 0), (16, 5), (8, 17), (0, 5)], dark, "#06481a")
        pen.polygon([(4, 1), (12, 1), (11, 5), (8, 15), (5, 5)], light)
        gem.save(GAME / "sprites" / f"GEMS{frame}0.png")
    for frame, top in {"A": 0, "B": 5}.items():
        pen = ImageDraw.Draw(gun := Image.new("RGBA", (72, 84)))
        pen.polygon([(24, top + 22), (47, top + 22), (71, 83), (0, 83)], "#3a3f46", "#14161a")
        pen.polygon([(31, top + 22), (40, top + 22), (48, 83), (23, 83)], "#1d7a38")
        for left in (25, 39):
            pen.polygon(
                [(left + 1, top), (left + 6, top), (left + 8, top + 30), (left - 1, top + 30)], "#8b939c", "#22252a"
            )
        gun.save(GAME / "sprites" / "weapons" / f"NAIL{frame}0.png")


def make_sounds() -> None:
    time = np.arange(RATE) / RATE
    sounds = {
        "gem": (np.sin(2 * np.pi * np.where(time < 0.06, 1319, 1976) * time) * np.exp(-9 * time))[: RATE // 3],
        "nail": (np.random.default_rng(0).uniform(-1, 1, RATE) * np.exp(-45 * time))[: RATE // 8],
        "alarm": np.sin(2 * np.pi * 700 * time + 50 * np.sin(2 * np.pi * 3 * time)) * np.minimum(10 - 10 * time, 1),
    }
    for name, samples in sounds.items():
        with wave.open(str(GAME / "sounds" / f"{name}.wav"), "wb") as file:
            file.setparams((1, 1, RATE, 0, "NONE", ""))
            file.writeframes((128 + 90 * samples).astype(np.uint8).tobytes())


def draw_pictures() -> None:
    with Game(wad=GAME, skill=1) as game:
        title = title_screen(game)
        frames = {"The title": game.stream.hud.screen(Session(game).frame(), f"{title.heading}\n\n{title.text}")}
        for action in game.instruct("pick up the nailgun, then kill 2 zombies"):
            game.skip(action)
        frames["The Gatehouse"] = [game.step(Action()) for _ in range(12)][-1]
        game.edit({"end": "win", "next": "MAP03"})
        game.next_map()
        for action in game.instruct("kill the king"):
            game.skip(action)
            if game.state.variables["king"] < 200:
                break
        frames["The Vault"] = game.step(Action())
    sheet(frames).save(DOCS / "tutorial.webp", quality=90)
    route = ["--map", "MAP02", "--picture", DOCS / "tutorial-route.png", "--force"]
    subprocess.run([sys.executable, "-m", "hybrid", "check", GAME, *route])


if __name__ == "__main__":
    make_maps()
    draw_sprites()
    make_sounds()
    draw_pictures()
