import json

import numpy as np
import pytest
from vizdoom import GameVariable

from logic.bots.explorer import Explorer
from logic.engines.registry import restore_engine
from logic.engines.vizdoom.inventory import carrying_commands
from logic.engines.vizdoom.observation import observe_through_api
from logic.io.errors import UserError
from logic.world.action import Action
from tests.rooms import BACKPACK, BLUE_ARMOR, BLUE_CARD, DEADLY_FLOOR, SHOTGUN, ZOMBIE, room_text

VARIABLES = "POSITION_X POSITION_Y POSITION_Z ANGLE HEALTH ARMOR SELECTED_WEAPON AMMO2 AMMO3 AMMO5 AMMO6".split()  # noqa: SIM905


def test_counters_pose_actors_and_sectors_equal_vizdooms_on_every_tic(start):
    engine, explorer, healths = start(setup=["buddha"]), Explorer(3), set()
    for tic in range(500):
        state = engine.step(explorer.act(engine.state), ["summon chaingunguy"] * (tic % 100 == 0))
        game = engine.process.game
        player, api = state.player, observe_through_api(game)
        ours = [player.x, player.y, player.z, player.angle, player.health, player.armor, player.weapon]
        theirs = [game.get_game_variable(getattr(GameVariable, name)) for name in VARIABLES]
        assert [*ours, *player.ammo.values()] == theirs
        others = api.objects[api.objects["name"] != b"DoomPlayer"]
        assert sorted(state.actors.columns[["x", "y", "z"]].tolist()) == sorted(others[["x", "y", "z"]].tolist())
        assert state.sectors.columns[["floor", "ceiling"]].tolist() == api.heights.tolist()
        healths.add(player.health)
    assert len(healths) > 1 and player.ammo["bullets"] != 50


def test_pickups_show_in_the_tic_that_the_item_goes(start):
    engine = start(room=room_text([(BLUE_CARD, 80, 0), (SHOTGUN, 160, 0)]))
    for _ in range(45):
        state = engine.step(Action(forward=1))
        left = {actor.kind for actor in state.actors}
        assert ("bluecard" in state.player.keys) == ("bluecard" not in left)
        assert ("shotgun" in state.player.weapons) == ("shotgun" not in left)
    assert not left


def test_a_shot_monster_keeps_its_id_and_becomes_a_corpse(start):
    engine = start(room=room_text([(ZOMBIE, 100, 0)]), setup=["god"])
    (zombie,) = engine.state.actors
    for _ in range(120):
        state = engine.step(Action(attack=True))
    assert (zombie.kind, zombie.alive, zombie.health) == ("zombieman", True, None)
    assert (state.actors[0].id, state.actors[0].alive, state.actors[0].sprite) == (zombie.id, False, "POSSL")


def test_death_and_exit_end_the_level_and_then_the_world_stands_still(start):
    engine = start(room=room_text(size=48))
    assert engine.step(Action(use=True)).outcome == "exited" or engine.step(Action()).outcome == "exited"
    engine = start(room=room_text(special=DEADLY_FLOOR))
    states = [engine.step(Action()) for _ in range(200)]
    assert (states[-1].outcome, states[-1].player.health) == ("died", 0)
    assert states[-1] is states[-2]


def test_a_pressed_switch_is_tracked(start):
    engine = start(room=room_text(size=48, east="SW1BRN1").replace("special = 243", "special = 112"))
    assert engine.step(Action(use=True)).switches == (2,)


@pytest.mark.parametrize("skill", [1, 3, 5])
def test_what_is_carried_through_an_exit_arrives_whole(start, skill):
    engine = start(room=room_text([(BACKPACK, 40, 0), (BLUE_ARMOR, 80, 0), (SHOTGUN, 120, 0)]), skill=skill)
    for tic in range(110):
        left = engine.step(Action(forward=1, attack=tic == 100), ["take health 37"] * (tic == 50)).player
    arrived = start(room=room_text(), skill=skill, setup=carrying_commands(left))
    for _ in range(40):
        player = arrived.step(Action()).player
    for name in ("health", "armor", "armor_class", "ammo", "max_ammo", "weapons", "weapon_kind"):
        assert getattr(player, name) == getattr(left, name), name
    assert (player.health, player.armor, player.weapon_kind) == (63, 200, "shotgun")


def test_a_state_is_read_only_and_becomes_json(start):
    state = start().state
    with pytest.raises(ValueError, match="read-only"):
        state.actors.columns["x"][0] = 0
    with pytest.raises(TypeError):
        state.player.ammo["bullets"] = 0
    assert json.loads(state.to_json())["player"]["ammo"] == {"bullets": 50, "shells": 0, "rockets": 0, "cells": 0}


@pytest.mark.parametrize("tics", [0, 1, 700])
def test_a_replayed_game_goes_on_as_the_original_does(start, wads, art, tics):
    engine, explorer = start("MAP03", seed=5, setup=["buddha"]), Explorer(1)
    for _ in range(tics):
        engine.step(explorer.act(engine.state))
    twin = restore_engine(wads, art, engine.level, engine.export())
    try:
        assert twin.state.to_json() == engine.state.to_json()
        for _ in range(100):
            action = explorer.act(engine.state)
            assert twin.step(action).to_json() == engine.step(action).to_json()
    finally:
        twin.close()


def test_a_replay_refuses_foreign_commands_and_notices_other_actions(start, wads, art):
    engine = start()
    for _ in range(200):
        engine.step(Action(forward=1, attack=True))
    saved = engine.export()
    with pytest.raises(UserError, match="console command 'give clip; echo hello'"):
        restore_engine(wads, art, engine.level, saved | {"setup": ["give clip; echo hello"]})
    with pytest.raises(UserError, match="no longer lead to its state"):
        restore_engine(wads, art, engine.level, saved | {"actions": np.zeros_like(saved["actions"])})


def test_a_locked_exit_stays_locked_and_writes_nothing_on_the_reference_frame(start):
    room = room_text(size=40).replace("playeruse = true;", "playeruse = true; locknumber = 2;")
    waiting, trying = start(room=room), start(room=room)
    for tic in range(30):
        waiting.step(Action())
        assert trying.step(Action(use=tic == 20)).outcome is None
    assert (trying.reference_frame() == waiting.reference_frame()).all()
