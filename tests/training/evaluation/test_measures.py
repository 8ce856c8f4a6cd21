import json
import re

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from hybrid.cli import app
from logic.world.action import Action
from training import vgg
from training.evaluation import metrics
from training.evaluation.bar_reader import BarReader
from training.evaluation.baselines import mosaic
from training.evaluation.distributions import CLIP_KID, KID, DistributionScorer, paired_kid
from training.evaluation.lpips import Lpips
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


def test_a_ratio_over_episodes_is_the_ratio_of_their_sums():
    episodes = [Scores(name) for name in "abc"]
    for scores, parts in zip(episodes, ((3, 1), (9, 9), (0, 0)), strict=True):
        scores.add_ratio("table", "row", "shimmer", *parts)
    figures = summarise(episodes)["table"]["row"]["shimmer"]
    assert figures["mean"] == pytest.approx(12 / 10) and figures["episodes"] == {"a": 3, "b": 1}


def test_lpips_agrees_with_torchmetrics_on_the_same_backbone(monkeypatch):
    from torchmetrics.functional.image import lpips as reference

    torch.manual_seed(0)
    backbone = vgg.build_vgg16().requires_grad_(False)
    for layer in backbone:
        if isinstance(layer, torch.nn.Conv2d):  # by default the signal would fade before the deep layers
            torch.nn.init.kaiming_normal_(layer.weight)
    monkeypatch.setattr(reference, "_get_tv_model_features", lambda *_, **__: backbone)
    pictures, ours = (NOISE[:32, :48], mosaic(NOISE)[:32, :48]), Lpips(backbone)
    images = (torch.tensor(each[None]).permute(0, 3, 1, 2) / 255 for each in pictures)
    expected = reference.learned_perceptual_image_patch_similarity(*images, net_type="vgg", normalize=True)
    assert ours.distance(*map(ours.activations, pictures)) == pytest.approx(float(expected), rel=1e-4)


def test_kid_has_its_known_value_and_is_zero_for_the_same_frames():
    # For unit Gaussians, shifted by m in d dimensions, the cubic kernel's expectations have a closed form.
    d, m, random = 4, 0.5, torch.Generator().manual_seed(0)
    real, other = torch.randn(2, 4000, d, generator=random)
    mean = d * m**2
    both = mean / d, (d + 2 * mean + mean**2) / d**2, (mean**3 + 3 * mean * (d + 2 * mean) + 6 * mean) / d**3
    expected = 3 * both[0] + 3 * both[1] + both[2] - 2 * 3 * (d + mean) / d**2 + 3 / d
    assert paired_kid(other + m, real) == pytest.approx(expected, rel=0.1)
    assert paired_kid(real[:10], real[:10]) == pytest.approx(0, abs=1e-9)


def test_kid_sees_a_blur_and_clip_kid_sees_a_picture_that_has_stopped(start):
    engine, scores = start(), Scores("turning")
    scorer, held = DistributionScorer(scores, "t", range(59), 1), None
    for tic in range(59):
        engine.step(Action(turn=6))
        truth = engine.reference_frame()
        held = truth if tic % 6 == 0 else held
        scorer.add_tic(tic, truth, {"blur": mosaic(truth), "held": held, "same": truth})
    kid, clip_kid = (
        {row: scores.samples[f"t|{row}|{name}"][0] for row in ("blur", "held", "same")} for name in (KID, CLIP_KID)
    )
    assert (
        kid["blur"] > 10 * abs(kid["held"])
        and clip_kid["blur"] > 0.1
        and clip_kid["same"] == pytest.approx(0, abs=1e-9)
    )
    assert clip_kid["held"] > 0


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


def test_eval_writes_json_and_a_page_that_needs_no_other_file(tmp_path):
    line = ["eval", "Quality", "--map", "map09", "--setting", "history, materials", "--share", 0.01, "--no-features"]
    report = json.loads(
        CliRunner()
        .invoke(app, [*map(str, line), "--out", str(tmp_path / "r"), "--json"], catch_exceptions=False)
        .stdout
    )
    page = (tmp_path / "r/report.html").read_text()
    assert report == json.loads((tmp_path / "r/report.json").read_text())
    assert list(report["tables"]["quality: closed loop"])[:2] == ["history", "materials"]
    assert set(re.findall(r'(?:src|href)="([^;"]*)', page)) == {"data:image/png", "data:image/webp"}
    assert "figures are rough" in page and list(report) == ["about", "tables", "played"]
