import json
import re

import numpy as np
import pytest

from logic.world.action import Action
from training.evaluation import metrics
from training.evaluation.bar_reader import BarReader
from training.evaluation.baselines import mosaic
from training.evaluation.scores import Scores, summarise

NOISE = np.random.default_rng(0).integers(40, 200, (240, 320, 3), np.uint8)


def test_psnr_is_over_the_view_and_capped():
    other_bar = NOISE.copy()
    other_bar[208:] = 0
    assert metrics.psnr(other_bar, NOISE) == 50
    assert metrics.psnr(NOISE + 10, NOISE) == pytest.approx(20 * np.log10(25.5))


def test_a_blur_loses_structure_and_edges_and_a_blink_flickers():
    assert (metrics.ssim(NOISE, NOISE), metrics.edge_energy(NOISE, NOISE)) == pytest.approx((1, 1), abs=1e-4)
    assert metrics.ssim(mosaic(NOISE), NOISE) < 0.1 and metrics.edge_energy(mosaic(NOISE), NOISE) < 0.1
    assert metrics.flicker(NOISE + 10, NOISE, NOISE, NOISE) == pytest.approx(10, abs=1e-3)


def test_the_interval_is_over_episodes_not_frames():
    episodes = [Scores(name) for name in "abc"]
    for scores, value in zip(episodes, (1, 2, 3), strict=True):
        for tic in range(100):
            scores.add("table", "row", "psnr", value, tic)
    figures = summarise(episodes)["table"]["row"]["psnr"]
    assert (figures["mean"], figures["p10"], figures["count"]) == (2, 1, 300)
    assert figures["interval"] == pytest.approx(4.303 / 3**0.5, abs=1e-3)


def test_the_reader_reads_vizdooms_bar_and_no_blur_of_it(wads, start):
    engine, reader = (
        start(setup=["give redskull", "give chaingun", "give greenarmor", "take health 13"]),
        BarReader(wads),
    )
    engine.step(Action())
    readings = reader.read(engine.reference_frame())
    expected = {"health": "87", "armor": "100", "bullets": "70", "max cells": "300", "red key": "skull"}
    assert readings | expected | {"slot 4": "yes", "slot 5": "no", "blue key": ""} == readings
    assert reader.read(mosaic(engine.reference_frame()))["health"] != "87"


def test_eval_writes_json_and_a_page_that_needs_no_other_file(command):
    line = ["eval", "Quality", "--map", "map09", "--setting", "history, materials", "--share", 0.01, "--no-features"]
    report = json.loads(command(*line, "--out", "r", "--json").stdout)
    page = (command.folder / "r/report.html").read_text()
    assert report == json.loads((command.folder / "r/report.json").read_text())
    assert list(report["tables"]["quality: closed loop"])[:2] == ["history", "materials"]
    assert set(re.findall(r'(?:src|href)="([^;"]*)', page)) == {"data:image/png", "data:image/webp"}
    assert "proves no target" in page
