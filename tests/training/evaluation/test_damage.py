import json
from dataclasses import replace
from random import Random

import h5py
import pytest

from hybrid import UserError
from training.evaluation.fuzzing import damage
from training.evaluation.fuzzing.specimens import SPECIMENS
from training.record.episode import Episode

# Seeds that once gave a traceback or a crash.
FOUND = {"PK3": [21, 194], "native save": [14, 170], "ViZDoom save": [4], "recording": [5, 27, 110, 184]}
FOUND["DEHACKED"] = [0, 4, 28]  # a patch skips lines that it cannot read, so most damage loads. The last two do not.


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [kind for kind in SPECIMENS if kind not in ("model", "look branch")])
def test_a_damaged_file_loads_or_is_refused(kind, tmp_path):
    specimen, refused = SPECIMENS[kind], 0
    specimen.write(path := tmp_path / specimen.name)
    whole = path.read_bytes()
    for data in (whole[:1], *(damage.damage(whole, Random(f"{kind} {seed}")) for seed in FOUND.get(kind, range(4)))):
        path.write_bytes(data)
        try:
            specimen.open(path)
        except UserError:
            refused += 1
    assert refused


def test_a_recorded_actor_in_a_sector_that_is_not_there_is_never_drawn(tmp_path):
    SPECIMENS["recording"].write(path := tmp_path / "episode.h5")
    with h5py.File(path, "r+") as file:
        file["actors"][0, "sector"] = 10**6
    with pytest.raises(UserError, match="episode.h5: .*a sector that does not exist"):
        Episode(path).state(0)


def test_the_suite_tells_a_traceback_from_a_refusal(tmp_path, capsys, monkeypatch):
    careless = replace(SPECIMENS["actions"], open=lambda path: list(map(json.loads, path.open())))
    monkeypatch.setitem(SPECIMENS, "actions", careless)
    damage.try_damaged_copies("actions", tmp_path, 0, 5)
    assert "verdict: traceback" in capsys.readouterr().out
