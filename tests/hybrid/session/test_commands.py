"""The command table, and the timeline where no front end's test reaches it."""

from typing import get_args

from hybrid import Action
from hybrid.frontends.server.protocol import Command
from hybrid.session.commands import COMMANDS, run_command
from hybrid.session.session import Session


def test_every_command_that_a_page_may_send_is_in_the_table():
    assert set(get_args(Command.model_fields["type"].annotation)) - COMMANDS.keys() == {"pause"}


def test_a_key_moves_to_the_next_choice_and_a_page_names_one(game):
    session = Session(game)
    assert run_command(session, "grounding")[0].startswith("Grounding: geometry. Here it is given the shape")
    assert run_command(session, "grounding", "history") == [] and game.grounding == "history"


def test_rewinding_goes_back_through_an_edit_but_not_through_a_load(game):
    session, start = Session(game), game.state.tic

    def play_then_rewind(tics, frames):
        for _ in range(tics):
            session.play(Action(turn=1))
        for _ in range(frames):
            session.step_back()
        session.end_rewind()
        return game.state.tic - start, game.state.player.health

    play_then_rewind(4, 0)
    game.edit({"set": "player.health", "to": 7})
    assert play_then_rewind(2, 1) == (4, 7)
    assert play_then_rewind(0, 1) == (2, 100)
    game.restore(game.snapshot())
    assert play_then_rewind(3, 5) == (2, 100)
