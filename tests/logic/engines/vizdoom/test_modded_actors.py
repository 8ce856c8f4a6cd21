"""The tracker under a mod's own actors, weapons, player and scripts."""

import struct
from contextlib import ExitStack, closing

import pytest
import vizdoom

from logic.engines.registry import restore_engine, start_engine
from logic.wad.level import read_level
from logic.wad.stack import WadStack, pack_wad
from logic.world.action import Action
from renderer.gbuffer.status_bar import bar_choices
from tests.rooms import room_text

OWN_PLAYER = b"""
actor Mana : Ammo { Inventory.MaxAmount 30 }
actor Wand : Weapon {
    Weapon.AmmoType "Mana" Weapon.AmmoUse 2
    States {
    Select: PLSG A 1 A_Raise
        Loop
    Deselect: PLSG A 1 A_Lower
        Loop
    Ready: PLSG A 1 A_WeaponReady
        Loop
    Fire: PLSG B 6 A_FireBullets(0, 0, 1, 5)
        Goto Ready
    }
}
actor Mage : DoomPlayer { Player.StartItem "Wand" Player.StartItem "Mana", 12 Player.WeaponSlot 2, Wand }
"""


@pytest.fixture
def play(art, tmp_path):
    with ExitStack() as stack:

        def play(things=(), behavior=b"", **lumps):
            own = [("MAP01", b""), ("TEXTMAP", room_text(things).encode()), *[("BEHAVIOR", behavior)] * bool(behavior)]
            (tmp_path / "mod.wad").write_bytes(pack_wad([*own, ("ENDMAP", b""), *lumps.items()]))
            play.wads = wads = WadStack(tmp_path / "mod.wad")
            return stack.enter_context(closing(start_engine(wads, art, read_level(wads, None))))

        yield play


def restored(engine, wads, art):
    with closing(restore_engine(wads, art, engine.level, engine.export())) as other:
        return other.state


def test_a_mods_own_player_weapon_and_ammo_are_tracked_saved_and_carried(play, art):
    engine = play(DECORATE=OWN_PLAYER, MAPINFO=b'gameinfo { playerclasses = "Mage" }')
    assert (len(engine.state.actors), engine.state.player.weapons, engine.state.player.ammo["mana"]) == (
        0,
        ("wand",),
        12,
    )
    player = [engine.step(Action(attack=tic == 5)) for tic in range(8)][-1].player
    assert (player.weapon_kind, player.pose.sprite, player.ammo["mana"], player.ammo["bullets"]) == (
        "wand",
        "PLSGB",
        10,
        0,
    )
    assert bar_choices(engine.state)[:3] == [0, 2, 1]  # a blank, 1 and 0
    assert restored(engine, play.wads, art).to_json() == engine.state.to_json()
    with closing(start_engine(play.wads, art, engine.level, carried=player)) as after:
        assert (after.state.player.weapons, after.state.player.ammo["mana"]) == (("wand",), 10)


def test_a_player_whose_weapons_a_script_has_taken_holds_none(art):
    wads = WadStack(f"{vizdoom.scenarios_path}/my_way_home.wad")
    with closing(start_engine(wads, art, read_level(wads, None))) as engine:
        assert (engine.state.player.weapons, engine.state.player.weapon_kind) == ((), "")


def test_a_living_actor_of_any_name_or_size_keeps_a_living_frame_and_an_unknown_one_is_seen(play):
    decorate = b"""actor DeadEye : Cacodemon 15000 { Speed 0 Scale 0.4 ReactionTime 999 }
    Pillar { DoomEdNum 15001 Sprite COL1 Frames "A" }"""
    actors = play([(15000, 150, 60), (15001, 150, -60)], DECORATE=decorate).step(Action()).actors
    assert [(each.kind, each.sprite, each.alive) for each in actors] == [
        ("deadeye", "HEADA", True),
        ("pillar", "COL1A", True),
    ]


@pytest.mark.parametrize("death", ["POSS H -1", "TNT1 A 0"], ids=["a corpse", "no corpse"])
def test_a_death_that_vizdoom_does_not_count_is_counted_once(play, art, death):
    decorate = "actor Extra : ZombieMan 15000 { -COUNTKILL Health 1 Speed 0 States { Death: %s\nStop\nXDeath: Stop } }"
    engine = play([(15000, 100, 0)], DECORATE=(decorate % death).encode())
    events = [event for tic in range(20) for event in engine.step(Action(attack=tic == 0)).events]
    assert [(event.type, event.kind) for event in events] == [("kill", "extra")]
    assert (engine.state.kills, engine.standing().kills, engine.process.number("KILLCOUNT")) == (1, 1, 0)
    assert restored(engine, play.wads, art).kills == 1


def test_what_a_script_prints_is_in_the_state_for_three_seconds(play, art):
    code = struct.pack("<6i", 85, 3, 0, 87, 101, 1) + b"FIND THE \\cgRED SWITCH\0"  # PrintBold, in an OPEN script
    engine = play(
        behavior=b"ACS\0" + struct.pack("<i", 8 + len(code)) + code + struct.pack("<6i", 1, 1001, 8, 0, 1, 32)
    )
    assert [(event.type, event.text) for event in engine.state.events] == [("print", "FIND THE RED SWITCH")]
    assert engine.step(Action()).message == restored(engine, play.wads, art).message == "FIND THE RED SWITCH"
    assert [engine.step(Action()).message for _ in range(104)][-2:] == ["FIND THE RED SWITCH", ""]
