"""Draws the manual's pictures with the shipped model: python docs/draw_pictures.py"""

from pathlib import Path

from hybrid import Action, Game
from logic.bots.explorer import Explorer
from logic.world.action import TICS_PER_SECOND
from renderer.conditions.grounding import Grounding
from training.evaluation.clips import TRUTH, sheet
from training.evaluation.painter_baselines import GRID_COLOURS, PainterBaselines
from training.evaluation.record_walks import walk_file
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
    """On the home map, with no repair."""
    there, about_turn = [Action(forward=1)] * 60 + [Action()] * 20, [Action(turn=5)] * 36
    walk = {"the start": [Action()] * 20, "away": there, "back again": about_turn + there + about_turn}
    frames = {}
    with Rollout(EvalConfig(), "MAP01", [*map(Setting, Grounding)], ["notarget"]) as rollout:
        for moment, actions in walk.items():
            drawn = frames_of([rollout.step(action) for action in actions][-1]) | {TRUTH: rollout.truth}
            frames |= {f"{name}: {moment}": frame for name, frame in drawn.items()}
    sheet(frames, columns=5).save(DOCS / "walk.webp", quality=90)


def draw_drift() -> None:
    """One of the drift study's walks, with no repair."""
    frames = {}
    with Rollout(EvalConfig(), "MAP01", [*map(Setting, list(Grounding)[:2])], actions=walk_file(1)) as rollout:
        for tic in rollout.script(60 * TICS_PER_SECOND):
            drawn = frames_of(rollout.step(*tic)) | {TRUTH: rollout.truth}
            if (seconds := rollout.state.tic / TICS_PER_SECOND) in (1, 3, 10, 30, 60):
                frames |= {(name, seconds): frame for name, frame in drawn.items()}
    in_rows = {f"{name} after {seconds:.0f} s": frames[name, seconds] for name, seconds in sorted(frames)}
    sheet(in_rows, columns=5).save(DOCS / "drift.webp", quality=90)


def draw_levels() -> None:
    settings = [*(Setting(level) for level in list(Grounding)[:3]), DEFAULT]
    with Rollout(EvalConfig(), "MAP01", settings, actions=walk_file(2)) as stage:
        drawings = [stage.step(*tic) for tic in stage.script(35)][-1]
        pipeline, gbuffer = stage.pipeline, drawings[DEFAULT.name].gbuffer
        grids = PainterBaselines(pipeline.frame_models[Grounding.GEOMETRY], pipeline.art, pipeline.appearance)
        pictures = frames_of(drawings) | {TRUTH: stage.truth} | stage.baselines(drawings)
        pictures[GRID_COLOURS] = grids.pictures(gbuffer)[GRID_COLOURS]
    sheet(pictures, columns=5).save(DOCS / "levels.webp", quality=90)


if __name__ == "__main__":
    draw_play()
    draw_walk()
    draw_drift()
    draw_levels()
