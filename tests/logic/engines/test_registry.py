from contextlib import closing

import pytest

from logic.engines.engine import NotEditable
from logic.engines.registry import ENGINE_NAMES, choose_rules, restore_engine, start_engine
from logic.wad.level import read_level
from logic.world.action import Action
from logic.world.edits import Edit
from tests.rooms import DEADLY_FLOOR, room_text
from training.evaluation.rules.arenas import Arena, Room


@pytest.fixture(params=ENGINE_NAMES)
def engine(request, wads, art):
    with closing(
        start_engine(wads, art, read_level(wads, "MAP01"), rules_file=choose_rules(request.param, None))
    ) as it:
        assert it.name == request.param
        yield it


def walk(engine, tics):
    return [engine.step(Action(forward=1, turn=1)).to_json() for _ in range(tics)]


def test_an_export_is_not_changed_by_later_tics_and_replays_to_the_same_states(engine, wads, art):
    walk(engine, 3)
    engine.export()
    walk(engine, 2)
    saved = engine.export()
    states = walk(engine, 40)
    engine.export()
    with closing(restore_engine(wads, art, engine.level, saved)) as restored:
        assert restored.name == engine.name
        assert walk(restored, 40) == states
        assert restored.standing() == engine.standing()


def test_a_restart_keeps_the_players_place(engine, wads, art):
    start = engine.state.player
    walk(engine, 20)
    with closing(engine.restarted(wads, art, engine.level, engine.rules_file)) as again:
        assert again.state.player.x == pytest.approx(engine.state.player.x, abs=1) != start.x


def test_a_staged_fight_counts_in_the_standing_and_the_tally(engine):
    engine.stage_fight(["zombieman"] * 4)
    for _ in range(200):
        engine.step(Action(attack=True))
    assert engine.standing().hits >= engine.standing().kills == engine.tally().kills.found > 0


def test_only_the_native_engine_takes_more_than_decor(engine):
    edits = [Edit(set="player.health", to=7)]
    if engine.name == "native":
        engine.edit(edits)
        assert engine.state.player.health == 7
    else:
        with pytest.raises(NotEditable):
            engine.edit(edits)


def test_a_player_who_is_kept_alive_survives_a_deadly_floor(start, native):
    for engine in (start(room=room_text(special=DEADLY_FLOOR)), native(Arena([Room(256, sector={"special": 16})]))):
        engine.step(Action())
        for _ in range(200):
            engine.keep_alive()
            engine.step(Action())
        assert engine.state.outcome is None
