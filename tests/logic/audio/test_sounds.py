import pytest

from logic.audio.sounds import Listener, place_sound
from logic.world.action import Action
from tests.rooms import BLUE_CARD, ZOMBIE, room_text


def heard(wads, engine, actions):
    listener = Listener(wads)
    listener.hear(engine.state)
    return [sound for action in actions for sound in listener.hear(engine.step(action))]


def test_each_bullet_is_one_shot_and_a_pickup_chimes(wads, start):
    engine = start(room=room_text([(BLUE_CARD, 80, 0)]))
    lumps = [sound.lump for sound in heard(wads, engine, [Action(forward=1, attack=True)] * 40)]
    assert lumps.count("DSPISTOL") == 50 - engine.state.player.ammo["bullets"] == 3
    assert set(lumps) == {"DSPISTOL", "DSITEMUP"}


def test_a_monster_on_the_left_wakes_in_the_left_ear(wads, start):
    sounds = heard(wads, start(room=room_text([(ZOMBIE, 20, 200)]), setup=["god"]), [Action(attack=True)] * 30)
    (waking,) = [sound for sound in sounds if sound.lump.startswith("DSPOSIT")]
    assert waking.left > 3 * waking.right > 0


def test_a_monster_dies_once(wads, start):
    sounds = heard(wads, start(room=room_text([(ZOMBIE, 100, 0)]), setup=["god"]), [Action(attack=True)] * 120)
    assert sum(sound.lump.startswith("DSPODTH") for sound in sounds) == 1


def test_a_rising_ceiling_sounds_like_a_door(wads, start):
    room = room_text(size=48).replace("special = 243;", "special = 41; arg1 = 8; arg2 = 16; arg0 = 7;")
    engine = start(room=room.replace("lightlevel", "id = 7; lightlevel"))
    assert [sound.lump for sound in heard(wads, engine, [Action(use=True)] * 30)] == ["DSDOROPN"]


@pytest.mark.parametrize(("x", "y", "volumes"), [(100, 0, (1, 1)), (0, -100, (0.25, 1)), (680, 0, (0.5, 0.5))])
def test_a_sound_is_placed_by_bearing_and_distance(start, x, y, volumes):
    sound = place_sound("DSPISTOL", x, y, start(room=room_text()).state)
    assert (sound.left, sound.right) == pytest.approx(volumes)
