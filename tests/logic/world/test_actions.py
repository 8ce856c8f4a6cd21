from pathlib import Path

import numpy as np
import pytest

from logic.io.errors import UserError
from logic.io.files import read_text
from logic.world.action import Action, read_actions, write_actions

WALK_THEN_FIRE = [Action(forward=1, turn=3.5), Action(attack=True, weapon=2)]


@pytest.mark.parametrize(
    "data",
    [
        b'{"forward": 1, "turn": 3.5}\n{"attack": true, "weapon": 2}\n',
        b'\xef\xbb\xbf{"forward": 1, "turn": 3.5}\r\n\r\n  \r\n{"attack": true, "weapon": 2}',
        b'{"Forward": 1.0, " TURN ": "3.5"}\r{"attack": 1, "weapon": 2.0, "use": null}\r',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, data):
    (tmp_path / "a.jsonl").write_bytes(data)
    assert read_actions(tmp_path / "a.jsonl") == WALK_THEN_FIRE


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"foward": 1}', "'foward' is not part of an action"),
        ('{"forward": 2}', "from -1 to 1"),
        ('{"turn": NaN}', "from -180 to 180"),
        ('{"weapon": 8}', "slot from 1 to 7"),
        ('{"attack": "maybe"}', "attack is 'maybe'"),
        ("[1]", "must be an object"),
        ("forward", "is not JSON"),
        ('{"turn": 1, "Turn": 2}', "'turn' is given twice"),
        pytest.param("[" * 100_000, "nested too deeply", id="nested"),
        pytest.param('{"turn": ' + "9" * 5000 + "}", "number that is too long", id="long number"),
    ],
)
def test_a_bad_line_is_named_with_its_cause(tmp_path, line, cause):
    (tmp_path / "a.jsonl").write_text("{}\n\n" + line)
    with pytest.raises(UserError, match=f"a.jsonl: line 3: .*{cause}"):
        read_actions(tmp_path / "a.jsonl")


def test_a_file_past_a_limit_is_refused_before_it_is_parsed(tmp_path):
    with (tmp_path / "huge.jsonl").open("wb") as file:
        file.truncate(2 << 30)
    with pytest.raises(UserError, match="huge.jsonl: has 2,147,483,648 bytes, and the limit is 134,217,728"):
        read_actions(tmp_path / "huge.jsonl")
    (tmp_path / "long.jsonl").write_text("?\n" * 2_000_001)
    with pytest.raises(UserError, match="long.jsonl: has 2,000,001 lines, and the limit is 2,000,000"):
        read_actions(tmp_path / "long.jsonl")


def test_an_endless_file_is_refused():
    with pytest.raises(UserError, match="longer than the limit of 1,048,576 bytes"):
        read_text(Path("/dev/zero"))


def test_any_actions_come_back_from_a_file(tmp_path):
    random = np.random.default_rng(0)
    actions = [
        Action(*random.uniform(-1, 1, 2), random.uniform(-180, 180), *random.random(3) < 0.5, random.integers(8))
        for _ in range(200)
    ]
    write_actions(tmp_path / "a.jsonl", actions)
    assert read_actions(tmp_path / "a.jsonl") == actions
