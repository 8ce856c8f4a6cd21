import shutil

import h5py
import pytest

from logic.world.action import Action
from tests.rooms import DEADLY_FLOOR, room_text, write_rooms
from training.record.recorder import record


@pytest.fixture(scope="session")
def room(tmp_path_factory):
    """A folder with room.wad, and `recordings` of 40 tics of turning on the spot in it.

    `other` holds a recording of the same name and size, which has another first action.
    """
    folder = tmp_path_factory.mktemp("room")
    wad = write_rooms(folder / "room.wad", room_text(special=DEADLY_FLOOR, size=128))
    turns = [Action(turn=1 + tic % 9) for tic in range(40)]
    record(folder / "recordings", wad, episodes=1, gallery=False, actions=turns, workers=1)
    with h5py.File(*shutil.copytree(folder / "recordings", folder / "other").glob("*.h5"), "r+") as file:
        file["actions"][0] = file["actions"][1]
    return folder
