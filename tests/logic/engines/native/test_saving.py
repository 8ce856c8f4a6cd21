import json
from dataclasses import dataclass, field

import pytest

from logic.engines.native.declared import TRANSIENT, export_columns, read_columns, saved_as
from logic.engines.native.engine import NativeEngine
from logic.engines.native.terrain import Sector
from logic.engines.native.world import World

RELEASED_KEYS = """tic clock next_id kills items secrets outcome secret_exit gravity friction random light_random things
links sectors flats walls marine movers lamps switches spent_lines variables variants speed decor"""


@dataclass(eq=False)
class LargerWorld(World):
    wind: list[float] = field(default_factory=list)
    visited: set[int] = field(default_factory=set, metadata=saved_as(sorted, set))
    cache: int = field(default=0, metadata=TRANSIENT)


@pytest.fixture
def larger_world(monkeypatch):
    monkeypatch.setattr("logic.engines.native.engine.World", LargerWorld)


def test_a_newly_declared_field_of_the_world_is_saved(native, art, larger_world):
    engine = native()
    engine.world.wind, engine.world.visited, engine.world.cache = [1.5], {3, 4}, 9
    saved = engine.export()
    engine.world.wind.append(2.0)
    world = NativeEngine.restored(art, engine.level, json.loads(json.dumps(saved))).world
    assert (world.wind, world.visited, world.cache) == ([1.5], {3, 4}, 0)


def test_a_save_from_before_a_field_was_declared_gives_it_its_default(native, art, request):
    engine = native()
    saved = engine.export()
    request.getfixturevalue("larger_world")
    restored = NativeEngine.restored(art, engine.level, saved)
    assert restored.world.wind == [] and restored.state.to_json() == engine.state.to_json()


def test_a_newly_declared_field_of_a_row_is_saved():
    @dataclass
    class WetSector(Sector):
        depth: float = 0.0

    saved = export_columns(WetSector, [WetSector(0, 0, 128, 160, 0, 0, "A", "B", depth=12.0)])
    assert read_columns(WetSector, saved)[0]["depth"] == 12


def test_the_keys_of_released_saves_stay(native):
    saved = native().export()["world"]
    assert set(RELEASED_KEYS.split()) <= set(saved)
    assert list(saved["sectors"]) == ["floor", "ceiling", "light", "special", "damage", "is_secret", "heard"]
