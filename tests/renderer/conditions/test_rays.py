"""The fan of rays, against the rasteriser, which shares no code with it."""

from dataclasses import replace

import numpy as np

from logic.bots.explorer import Explorer
from logic.wad.level import read_level
from logic.world.edits import Edit
from renderer.conditions import rays as fan
from renderer.gbuffer.pixels import PixelClass


def test_a_ray_ends_at_the_farthest_wall_that_its_column_shows(pipeline, native):
    engine, explorer, agrees = native("MAP01"), Explorer(0), []
    for tic in range(400):
        state = engine.step(explorer.act(engine.state))
        if tic % 40 == 0:
            pixels = pipeline.gbuffer(state).pixels[:208, 4::8]
            farthest = np.where(pixels["kind"] == PixelClass.WALL, pixels["depth"], 0).max(0)
            ends = fan.cast_rays(state, pipeline.art)[:, (fan.STOPS - 1) * fan.STOP_SIZE + fan.DEPTH]
            agrees += [*(abs(ends / farthest.clip(1) - 1) < 0.05)]
    assert np.mean(agrees) > 0.85


def test_the_rays_that_meet_an_actor_are_those_whose_columns_show_it(pipeline, native):
    engine = native()
    player = engine.state.player
    assert not fan.cast_rays(engine.state, pipeline.art)[:, fan.ACTOR_DEPTH].any()
    engine.edit([Edit(spawn="doomimp", x=player.x + 120, y=player.y + 40)])
    shown = (pipeline.gbuffer(engine.state).pixels["kind"] == PixelClass.ACTOR).any(0).reshape(40, 8).any(1)
    depths = fan.cast_rays(engine.state, pipeline.art)[:, fan.ACTOR_DEPTH]
    assert shown.any() and ((depths > 0) != shown).sum() <= 2 and abs(depths[shown].max() - 120) < 1


def test_a_map_is_known_by_its_walls_and_not_by_its_name(wads):
    home, other = read_level(wads, "MAP01"), read_level(wads, "MAP03")
    assert fan.map_code(replace(home, name="E1M1")) == fan.map_code(home) != fan.map_code(replace(other, name="MAP01"))
