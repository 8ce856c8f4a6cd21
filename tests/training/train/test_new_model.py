"""The example's frame model, which one file defines and registers, is trained, played and scored."""

import json
import runpy
from pathlib import Path
from unittest.mock import patch

from typer.testing import CliRunner

from hybrid import Action, Game
from hybrid.cli import app
from renderer.models.folder import FRAME_MODELS
from training.record.episode import open_episodes
from training.train.experiment import PRESETS
from training.train.trainer import STAGES


def test_one_file_is_enough_to_train_play_and_score_a_model(room, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout

    with patch.dict(FRAME_MODELS), patch.dict(STAGES), patch.dict(PRESETS):
        runpy.run_path(str(Path(__file__).parents[3] / "examples/colouriser.py"))
        run("train", room / "recordings", model := tmp_path / "model", "--preset", "colouriser", "--steps", 30)
        with Game(wad=room / "room.wad", engine="native", model=model, grounding="geometry") as game:
            frame, truth = game.step(Action()), open_episodes(room / "recordings")[0].frame(0)
            assert game.drawing.path == "numba backend, ColouriserModel"
        assert abs(frame.astype(int) - truth).mean() < 0.6 * abs(127 - truth.astype(int)).mean()  # it began as mid-grey
        flags = "--map", "MAP09", "--share", 0.01, "--workers", 1, "--no-features", "--out", tmp_path / "report"
        report = json.loads(run("eval", "counters", "--model", model, "--setting", "geometry+repair", "--json", *flags))
    assert "geometry+repair" in report["tables"]["counters"]
