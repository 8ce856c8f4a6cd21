"""Draws the manual's pictures with the shipped model: python docs/draw_pictures.py"""

from pathlib import Path

from hybrid import Action, Game
from logic.bots.explorer import Explorer
from renderer.conditions.grounding import Grounding
from training.evaluation.clips import TRUTH, sheet
from training.evaluation.painter_baselines import GRID_COLOURS, PainterBaselines
from training.evaluation.rollout import Rollout, frames_of
from training.evaluation.settings import DEFAULT, EvalConfig, Setting

DOCS = Path(__file__).parent
DREAM = 7


def draw_play() -> None:
    explorer, sheets = Explorer(4), []
    with (
        Game(grounding="geometry") as painted,
        Game(grounding="geometry", dream=DREAM) as dreamed,
        Game() as game,
    ):
        games = {
            "The painter": painted,
            "The painter, dreaming": dreamed,
            "The default: texel table and denoiser": game,
        }
        for tic in range(240):
            action = explorer.act(game.state)
            frames = {title: each.step(action) for title, each in games.items()}
            if tic >= 30 and tic % 2:
                sheets.append(sheet(frames))
    sheets[0].save(DOCS / "play.webp", save_all=True, append_images=sheets[1:], duration=57, quality=65)


def draw_walk() -> None:
    leg = [Action(forward=1)] * 40 + [Action()] * 20 + [Action(turn=5)] * 36
    walk = {"at the start": [Action()], "walked away": leg[:60], "looking back": leg[60:], "back again": leg}
    rows = {
        "history": {"grounding": "history", "repair": False},
        "the painter": {"grounding": "geometry"},
        "materials": {},
        "dreamed": {"dream": DREAM},
    }
    frames = {}
    for name, settings in rows.items():
        with Game("MAP02", **settings) as game:
            game.engine.step(Action(), ["notarget"])
            for moment, actions in walk.items():
                frames[f"{name}: {moment}"] = [game.step(action) for action in actions][-1]
    sheet(frames).save(DOCS / "walk.webp", quality=90)


def draw_levels() -> None:
    settings = [*(Setting(level) for level in list(Grounding)[:3]), DEFAULT]
    with Rollout(EvalConfig(), "MAP02", settings) as stage:
        drawings = [stage.step(*tic) for tic in stage.script(35)][-1]
        pipeline, gbuffer = stage.pipeline, drawings[DEFAULT.name].gbuffer
        grids = PainterBaselines(pipeline.frame_models[Grounding.GEOMETRY], pipeline.art, pipeline.appearance)
        pictures = frames_of(drawings) | {TRUTH: stage.truth} | stage.baselines(drawings)
        pictures[GRID_COLOURS] = grids.pictures(gbuffer)[GRID_COLOURS]
    sheet(pictures, columns=5).save(DOCS / "levels.webp", quality=90)


if __name__ == "__main__":
    draw_play()
    draw_walk()
    draw_levels()
