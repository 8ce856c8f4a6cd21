"""Maps that other people made, in both engines."""

from contextlib import closing
from pathlib import Path

import pytest

from logic.engines.native.engine import NativeEngine
from logic.engines.vizdoom.engine import VizdoomEngine
from logic.wad.art import Art
from logic.wad.level import read_level
from logic.wad.stack import WadStack, bundled_file
from logic.world.action import Action
from renderer.gbuffer.rasterizer import Rasterizer

SHARED = Path(__file__).parents[4] / "shared" / "maps"
SCENARIOS = [bundled_file("scenarios") / f"{name}.wad" for name in ("deadly_corridor", "my_way_home", "multi_duel")]
ABSENT = pytest.param(None, marks=pytest.mark.skip(reason="other people's maps are not part of the project"))


@pytest.mark.parametrize(
    "path", [*SCENARIOS, *(sorted(SHARED.glob("*.wad")) or [ABSENT])], ids=lambda path: path and path.stem
)
def test_a_map_plays_in_both_engines(path):
    wads = WadStack(path)
    level, art = read_level(wads, None), Art(wads)
    for engine in (NativeEngine(art, level), VizdoomEngine(wads, art, level)):
        with closing(engine):
            start = engine.state.player
            state = [engine.step(Action(forward=1, turn=9)) for _ in range(10)][-1]
        assert len(state.sectors) == len(level.sectors)
        assert (state.player.x, state.player.y) != (start.x, start.y)
        assert (Rasterizer(art).draw(state).pixels["material"][:208] > 0).mean() > 0.99


@pytest.mark.skipif(not SHARED.exists(), reason="other people's maps are not part of the project")
def test_slopes_scripts_and_missing_textures_are_named(art):
    level = read_level(WadStack(SHARED / "attic_entry043.wad"), None)
    assert "slopes" in level.unread.undrawn and "ACS" in level.unread.unplayed and len(art.missing_from(level)) == 16
