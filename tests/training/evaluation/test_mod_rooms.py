"""Each feature of a map or a mod is drawn as ViZDoom draws it, and a renderer that ignored it would be seen to."""

from training.evaluation.mod_rooms import OWN_ART
from training.evaluation.scores import summarise
from training.evaluation.settings import EvalConfig
from training.evaluation.suites import mods


def test_each_room_is_within_3_db_of_the_plain_one():
    rows = summarise([mods.run(EvalConfig(), "rooms")])[mods.MODS]
    figures = {
        name: [row[each]["mean"] for each in ("psnr", mods.BELOW_PLAIN, mods.IGNORED)] for name, row in rows.items()
    }
    assert figures.pop(OWN_ART)[0] > 30
    assert [name for name, (_, below, _) in figures.items() if below > 3] == []
    unchanged = [name for name, (psnr, _, ignored) in figures.items() if ignored > psnr - 3]
    assert unchanged == ["plain", "plain, under the sky", "plain, with an imp", "a flat named like a patch"]
