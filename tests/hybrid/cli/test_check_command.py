import json

import pygame
import pytest
from typer.testing import CliRunner

from hybrid.cli import app
from logic.io.errors import UserError
from logic.wad.stack import pack_wad
from training.evaluation.rules.arenas import Arena, Room, pack_arenas, special

BLUE_CARD, BARON = 5, 3003
ROOMS = [Room(256), Room(16, ceiling=0, entry=special(26)), Room(256), Room(64, entry=special(52))]
SOUND, LOCKED, OUTGUNNED = "ARENA000", "ARENA001", "ARENA002"


@pytest.fixture
def wad(tmp_path):
    things = [[(BLUE_CARD, 100, 0)], [(BLUE_CARD, 300, 0)], [(BLUE_CARD, 100, 0), (BARON, 300, 0)]]
    path = tmp_path / "my lévels.wad"
    path.write_bytes(pack_arenas([Arena(ROOMS, each) for each in things]))
    return path


def check(*arguments):
    return CliRunner().invoke(app, ["check", *map(str, arguments)], catch_exceptions=False)


def test_it_prints_only_json_and_draws_each_map(command, wad):
    done = command("check", wad, "--json", "--picture", "route.png")
    assert (done.returncode, done.stderr) == (1, "")
    assert [each["exit"] for each in json.loads(done.stdout)["maps"]] == ["reachable", "unreachable", "reachable"]
    pictures = sorted(command.folder.iterdir())
    assert [path.name for path in pictures] == [f"route-{name}.png" for name in (SOUND, LOCKED, OUTGUNNED)]
    assert pygame.image.load(pictures[0]).get_width() >= 900


def test_the_exit_status_tells_the_verdict(wad, tmp_path):
    rules = tmp_path / "win.toml"
    rules.write_text('[[triggers]]\nwhen = "seconds > 60"\ndo = [{ end = "win" }]')
    assert check(wad, "--map", SOUND.lower(), "--strict").exit_code == 0
    assert check(wad, "--map", LOCKED, "--rules", rules).exit_code == 3
    assert check(wad, "--map", OUTGUNNED).exit_code == 0
    strict = check(wad, "--map", OUTGUNNED, "--strict")
    assert strict.exit_code == 1 and "ammo: 500 damage, 0.5 times that. Too little" in strict.output


def test_a_bundled_iwad_is_checked_by_its_name():
    result = check("freedoom1.wad", "--map", "E1M1", "--route")
    assert result.exit_code == 0 and result.output.startswith("E1M1: exit reachable.")
    assert result.output.endswith(": exit\n")


def test_new_art_under_an_old_name_is_unlearned(tmp_path):
    path, text = tmp_path / "art.wad", Arena(ROOMS).text().encode()
    flat = [("F_START", b""), ("FLOOR4_8", bytes(range(256)) * 16), ("F_END", b"")]
    path.write_bytes(pack_wad([("MAP01", b""), ("TEXTMAP", text), ("ENDMAP", b""), *flat]))
    assert "has not learned: FLOOR4_8\n" in check(path).output


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--map", "NOSUCH"], "there is no map 'NOSUCH'"),
        (["--skill", "9"], "skill must be"),
        (["--rules", "nosuch.toml"], "cannot read these rules"),
        (["--picture", "route.svg"], "should end in .png"),
        (["--picture", "nosuch/route.png"], "there is no folder"),
        (["nosuch.wad"], "nosuch.wad: cannot read"),
    ],
)
def test_a_mistake_is_named(wad, flags, message):
    with pytest.raises(UserError, match=message):
        check(wad, *flags)


def test_a_wad_without_maps_is_not_passed(tmp_path):
    (path := tmp_path / "empty.wad").write_bytes(pack_wad([("README", b"nothing")]))
    with pytest.raises(UserError, match="has no maps"):
        check(path)
