"""Readies a pipeline for a game's WADs, level and edits, and says what it will not be able to draw."""

import warnings
from collections.abc import Sequence

from hybrid.game import engines
from hybrid.game.add_ons import all_learned, how_to_learn, unlearned_in
from hybrid.game.rasterizers import open_rasterizer
from logic.engines.native.engine import NativeEngine
from logic.wad.art import Art
from logic.wad.stack import WadStack
from logic.world.decor import Decor, is_decor
from logic.world.edits import Edit
from renderer.models.folder import Model
from renderer.models.guidance import GuidanceLike
from renderer.pipeline import Pipeline


def open_pipeline(model: Model, wads: WadStack, steps: int, guidance: GuidanceLike, rasterizer: str) -> Pipeline:
    art = Art(wads)
    learned = all_learned(model.embedding, wads, art)
    return Pipeline(model, art, steps, learned=learned, guidance=guidance, rasterizer=open_rasterizer(rasterizer, art))


def prepare_for(pipeline: Pipeline, engine: engines.Engine, edits: Sequence[Edit]) -> None:
    """So that a look or a camera which cannot be drawn is refused before it is in the state."""
    if wanted := [edit for edit in edits if is_decor(edit) and edit.set]:
        pipeline.prepare_for(Decor().after(wanted, engine.level.sizes))


def warn_of_gaps(pipeline: Pipeline, wads: WadStack, engine: engines.Engine) -> None:
    level = engine.level
    if missing := pipeline.art.missing_from(level):
        warnings.warn(f"{level.name} uses textures that no WAD has: {', '.join(missing)}.", stacklevel=1)
    if unlearned := unlearned_in(pipeline.art, level, pipeline.appearance.known):
        warnings.warn(how_to_learn(wads, unlearned), stacklevel=1)
    if level.undrawn and not isinstance(engine, NativeEngine):  # which names them itself
        warnings.warn(f"{level.name} has what is not drawn: {', '.join(level.undrawn)}.", stacklevel=1)
