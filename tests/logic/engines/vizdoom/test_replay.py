"""A game that is restored, or that goes on after a failed step, is the same game."""

import random
from contextlib import closing
from itertools import pairwise

import numpy as np
import pytest

from logic.engines.registry import restore_engine
from logic.engines.vizdoom.bob import BobHistory
from logic.io.errors import UserError
from logic.world.action import Action
from tests.rooms import IMP, SHOTGUN, ZOMBIE, room_text

ARMED = ["god", "give weapons", "give backpack", "give ammo"]
CHAINGUN = [*ARMED, "use chaingun"]
TAPPING = [Action(forward=1, turn=7, run=True, attack=tic % 16 == 0) for tic in range(200)]


def restless(seed, tics):
    """Runs, dodges, taps and holds the trigger, and changes weapons, each for a random while."""
    dice, actions = random.Random(seed), []
    while len(actions) < tics:
        move = {"forward": dice.choice([1, 1, 1, 0, -1]), "strafe": dice.choice([0, 0, 1, -1])}
        turn, period, weapon = dice.uniform(-9, 9), dice.choice([1, 12, 16, 20, 999]), dice.choice([0, 0, 0, 1, 2, 4])
        actions += [
            Action(**move, turn=turn, run=True, attack=tic % period == 0) for tic in range(1, dice.randrange(3, 50))
        ]
        actions.append(Action(**move, weapon=weapon, run=True))
    return actions[:tics]


def play(engine, actions):
    return [engine.step(action).to_json() for action in actions]


def same(one, other):
    return one.keys() == other.keys() and all(
        np.array_equal(value, other[name]) if isinstance(value, np.ndarray) else value == other[name]
        for name, value in one.items()
    )


@pytest.mark.parametrize(
    ("setup", "actions"),
    [
        (["god"], [Action(forward=1, turn=4, run=True, attack=tic % 45 < 10) for tic in range(200)]),
        (CHAINGUN, TAPPING),
        (CHAINGUN, restless(1, 200)),
    ],
    ids=["pistol", "tapped chaingun", "restless"],
)
def test_a_game_that_is_restored_again_and_again_has_the_unbroken_games_states(start, wads, art, setup, actions):
    unbroken = start("MAP07", seed=3, setup=setup)
    saved, expected = unbroken.export(), play(unbroken, actions)
    tics = [0, *sorted(random.Random(0).sample(range(20, 170), 5)), len(actions)]
    for first, end in pairwise(tics):
        with closing(restore_engine(wads, art, unbroken.level, saved)) as restored:
            assert play(restored, actions[first:end]) == expected[first:end]
            saved = restored.export()
    assert same(saved, unbroken.export())


def test_a_save_that_does_not_say_when_the_bob_settled_goes_on_the_same(start, wads, art):
    engine = start("MAP07", seed=3, setup=CHAINGUN)
    play(engine, TAPPING[:90])
    released = {name: value for name, value in engine.export().items() if name != "bob"}
    with closing(restore_engine(wads, art, engine.level, released)) as restored:
        assert play(restored, TAPPING[90:130]) == play(engine, TAPPING[90:130])


def test_only_the_end_of_a_long_game_is_drawn(start):
    engine = start(room=room_text(), setup=ARMED)
    for action in restless(2, 600):
        assert engine.step(action).tic - engine.bob.first_drawn_tic < 300


@pytest.mark.parametrize("fault", ["interrupt", "killed"])
def test_a_step_that_fails_changes_nothing_and_play_goes_on(start, monkeypatch, fault):
    room = room_text([(ZOMBIE, 200, 0), (IMP, 200, 90), (SHOTGUN, 80, 0)])
    actions = [Action(forward=1, attack=True)] * 40
    expected, engine = play(start(room=room), actions), start(room=room)
    play(engine, actions[:9])
    state, saved = engine.state, engine.export()

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt if fault == "interrupt" else UserError):
        if fault == "interrupt":
            patch.setattr(BobHistory, "after", interrupt)  # once the actors, inventory and weapon have moved on
        else:
            engine.process.scratch.kill_vizdoom()
        engine.step(actions[9], ["give bluecard"])
    assert engine.state is state and same(engine.export(), saved)
    assert play(engine, actions[9:]) == expected[9:]


def test_a_closed_engine_stays_closed(start):
    (engine := start(room=room_text())).close()
    for _ in range(2):
        with pytest.raises(UserError, match="ViZDoom has stopped"):
            engine.step(Action())


def test_text_cannot_add_a_console_command(start):
    engine = start(room=room_text())
    with pytest.raises(UserError, match="only plain words"):
        engine.step(Action(), ["use pistol; kill"])
    assert engine.step(Action()).player.health == 100
