from pathlib import Path

import pytest

from logic.io.errors import UserError
from training.evaluation.runner import choose_settings, evaluate
from training.evaluation.settings import DEFAULT, EvalConfig

LAST_FRAME = f"{Path(__file__).parents[3] / 'examples' / 'last_frame.py'}:LastFrame"
BLACK = """
import numpy as np
class Black:
    def observe(self, frame, action, state): pass
    def predict(self, action, state): return np.zeros(SHAPE, np.uint8)
"""


def black(tmp_path, shape=(240, 320, 3)):
    (tmp_path / "mine.py").write_text(BLACK.replace("SHAPE", str(shape)))
    return choose_settings([], [f"{tmp_path / 'mine.py'}:Black"])


def test_an_external_model_is_scored_beside_our_model():
    config = EvalConfig(settings=choose_settings([], [LAST_FRAME]), share=0.01)
    tables = evaluate(config, ["quality", "control"], ["MAP02"], workers=1)[0]["tables"]
    closed, forced = (
        tables[f"quality: {how}"][LAST_FRAME]["psnr"]["mean"] for how in ("closed loop", "teacher-forced")
    )
    assert 12 < closed < forced < tables["quality: closed loop"][DEFAULT.name]["psnr"]["mean"]
    assert 0 < tables["control"][LAST_FRAME]["% nearest its own outcome"]["mean"] < 100


def test_an_external_model_that_breaks_the_protocol_is_named(tmp_path):
    with pytest.raises(UserError, match=r"Black predicted uint8 \(3, 240, 320\)"):
        evaluate(
            EvalConfig(settings=black(tmp_path, (3, 240, 320))[1:], share=0.01), ["counters"], ["MAP02"], workers=1
        )
    with pytest.raises(UserError, match="gone.py:Mine cannot be loaded"):
        choose_settings([], ["gone.py:Mine"])
