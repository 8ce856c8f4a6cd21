from contextlib import ExitStack

import pytest

from hybrid import Game
from tests.rooms import SHOTGUN, ZOMBIE, room_text, write_rooms


@pytest.fixture
def open_game(tmp_path):
    """By default a room with a shotgun ahead and a zombie, facing away, behind: things 1 and 2."""
    with ExitStack() as stack:

        def open_game(wad=None, things=((SHOTGUN, 128, 64), (ZOMBIE, -160, -96)), rules=None, **room):
            wad = wad or write_rooms(tmp_path / "room.wad", room_text(things, **room))
            return stack.enter_context(Game(wad=wad, engine="native", rules=rules, device="cpu"))

        yield open_game
