"""Draws the pictures of prompts and worlds, with the `plans` and `prompts` extras: python -m docs.draw_prompts"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from hybrid import Action, Game
from hybrid.session.automap import Automap
from hybrid.session.session import Session
from hybrid.worlds import generate
from logic.world.decor import CAMERAS
from logic.world.looks import LOOKS
from renderer.conditions.history import Frame
from tests.plans.drawings import as_scan, flat
from training.evaluation.clips import sheet
from training.export.maps import MAPS

DOCS = Path(__file__).parent


def save(name: str, frames: dict[str, Frame], columns: int = 3) -> None:
    sheet(frames, columns).save(DOCS / f"{name}.webp", quality=85)


def fitted(picture: Image.Image) -> Frame:
    return np.asarray(ImageOps.pad(picture, (320, 240)))


def after(game: Game, *prompts: str) -> Frame:
    with game.fork() as own:
        for prompt in prompts:
            own.prompt(prompt)
        return own.redraw()


def whole_map(game: Game, zoom: float) -> Frame:
    """The automap looks where the player is, so it is told that they are in the middle."""
    state, automap = game.state, Automap(game.state.level)
    x, y = ((state.level.lines[axis].min() + state.level.lines[axis].max()) / 2 for axis in ("x1", "y1"))
    automap.seen[:] = True
    automap.zoom(zoom)
    return automap.over(np.zeros((240, 320, 3), np.uint8), replace(state, player=replace(state.player, x=x, y=y)))


def draw_courtyard(folder: Path) -> None:
    wad = generate(folder / "yard.wad", "an empty bright outdoor castle arena", 4)
    with Game(wad=wad, engine="native") as game:
        for _ in range(20):
            game.step(Action())
        asked = ("put three imps in front of me", "a giant green demon that is slow", "two ghostly cacodemons")
        save("prompts", {prompt: after(game, prompt) for prompt in asked})
        asked = ("green marble walls", "a rusty floor")
        lit = {"a red light, at night": after(game, "night", "put a red light in front of me")}
        save("materials", {prompt: after(game, prompt) for prompt in asked} | lit)
        game.prompt("two imps in front of me")
        frames = {"no look": game.redraw()}
        save("export", {name: paint(game.drawing.gbuffer, game.state) for name, paint in MAPS.items()}, 4)
        for look in LOOKS[:-1]:
            game.edit({"set": "look", "to": look})
            frames[look] = game.redraw()
        save("looks", frames, 5)
        game.edit({"set": "look", "to": ""})
        save("cameras", {name: game.edit({"set": "camera", "to": name}) or game.redraw() for name in CAMERAS})


def ice_cave() -> Image.Image:
    """Concept art of our own: pale streaked walls over a dark red floor."""
    random = np.random.default_rng(1)
    streaks, stones = (
        Image.fromarray(random.integers(256, size=size, dtype=np.uint8)).resize((640, 480), Image.Resampling.BICUBIC)
        for size in ((16, 70), (60, 50))
    )
    picture = ImageOps.colorize(streaks, "#204878", "#b0d8f0")
    picture.paste(ImageOps.colorize(stones, "#200808", "#883820").crop((0, 320, 640, 480)), (0, 320))
    return picture


def draw_worlds(folder: Path) -> None:
    plan, art, frames = as_scan(flat()), ice_cave(), {}
    with Game(wad=generate(folder / "plan.wad", "a bright mansion", 1, plan=plan), engine="native") as game:
        frames |= {"a scanned plan": fitted(plan), "its map": whole_map(game, 0.8), "its first room": game.redraw()}
    with Game(wad=generate(folder / "maze.wad", "a dark maze with two keys", 3), engine="native") as game:
        frames['"a dark maze with two keys"'] = whole_map(game, 0.7)
    with Game(wad=generate(folder / "art.wad", "a bright indoor arena", 2, art=art), engine="native") as game:
        frames |= {"concept art": fitted(art), "a level from it": game.redraw()}
    save("worlds", frames)


def draw_agent() -> None:
    text, sheets = "pick up the shotgun, then find the exit", []
    with Game(engine="native", skill=1) as game:
        session = Session(game)
        for tic, action in enumerate(game.instruct(text)):
            session.play(action)
            if tic % 20 == 0:
                view = game.redraw()
                sheets.append(
                    sheet({text: session.frame(), "at ten times the speed": session.automap.over(view, game.state)})
                )
    sheets[0].save(DOCS / "agent.webp", save_all=True, append_images=sheets[1:], duration=57, quality=45)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        draw_courtyard(Path(name))
        draw_worlds(Path(name))
    draw_agent()
