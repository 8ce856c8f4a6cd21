import pytest

from logic.wad.level import read_level
from logic.world.action import read_actions
from training.evaluation.rules.record_routes import replay, route_file

ALL_CARDS = {"bluecard", "redcard", "yellowcard"}


@pytest.mark.parametrize(("name", "keys"), [("MAP01", set()), ("MAP02", ALL_CARDS), ("MAP03", ALL_CARDS)])
def test_recorded_actions_play_to_the_exit(wads, art, name, keys):
    actions = read_actions(route_file(name))
    state = replay(art, read_level(wads, name), actions).state
    advice = "If the rules changed on purpose, run: python -m training.evaluation.rules.record_routes"
    assert (state.outcome, state.tic) == ("exited", len(actions)), advice
    assert set(state.player.keys) == keys
