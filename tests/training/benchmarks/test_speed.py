from contextlib import closing

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from hybrid import Action, Game
from hybrid.frontends.window import window
from renderer.stream import Stream
from training.benchmarks import baselines, scaling, survey
from training.evaluation.runner import evaluate
from training.evaluation.settings import EvalConfig


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.mark.parametrize(("frame_seconds", "frames"), [(0.01, 35), (0.1, 10)])
def test_a_slow_machine_skips_frames_and_the_game_keeps_its_speed(game, monkeypatch, frame_seconds, frames):
    monkeypatch.setattr(window, "time", clock := Clock())
    start = game.state.tic
    with closing(window.Window(game)) as screen:
        monkeypatch.setattr(screen, "_present", lambda: clock.sleep(frame_seconds))
        shown = sum(screen.play(screen.next_action()) for _ in range(35))
        assert game.state.tic == start + 35 and shown == pytest.approx(frames, abs=1)
        assert 1 <= clock.now <= 1 + frame_seconds + 1.01 / 35  # the last frame may start a tic late


def test_skipped_tics_leave_the_world_as_drawn_ones_do_and_are_no_teleport():
    with Game("MAP07", engine="native") as game, game.fork() as other:
        for tic in range(31):
            game.step(Action(forward=1, run=True))
            (other.skip if tic % 6 else other.step)(Action(forward=1, run=True))
        assert game.state.to_json() == other.state.to_json() and other.restarts == 0


def test_the_first_baseline_has_the_cost_of_stable_diffusion():
    """At 512x512 a step is published as 0.34 TMAC without attention, and the decoder as 1.26. We have 5/16 the area."""
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        assert baselines._gamengen(torch.empty(0, device="meta"))().shape == (1, 3, 256, 320)
    assert counter.get_total_flops() / 2e12 == pytest.approx((4 * 0.34 + 1.26) * 5 / 16, rel=0.15)


def test_the_survey_has_every_part(monkeypatch):
    monkeypatch.setattr(baselines, "_gamengen", baselines._diamond)
    monkeypatch.setattr(baselines, "_SECONDS", 1e-9)
    monkeypatch.setattr(scaling, "_WARM_UPS", 0)
    monkeypatch.setattr(survey, "time_waits", lambda: {"launch": {"a": {"b": 1}}, "first_uses": {"c": {"d": 1}}})
    monkeypatch.setattr(survey, "can_drive_chromium", lambda: False)
    stepped, request = set(), Stream.request

    def noting_request(stream, tic):
        stepped.add((tic.state.map, len(tic.state.actors), stream.sampling.steps))
        return request(stream, tic)

    monkeypatch.setattr(Stream, "request", noting_request)
    report = survey.survey(["MAP01"], 10, {"device": "cpu"})
    assert [*report["scaling_ms"]["steps"]] == ["1", "2", "4", "8"] and report["key_to_frame_tics"]["worst"] > 0
    assert int([*report["scaling_ms"]["actors"]][-1]) > 1600
    # Each row must have timed the game that its label names.
    scaled, (maps, actors, steps) = report["scaling_ms"], map(set, zip(*stepped, strict=True))
    assert {label[-6:-1] for label in scaled["lines in the map"]} <= maps and len(maps) >= 4
    assert set(map(int, scaled["actors"])) <= actors and steps == {1, 2, 4, 8}
    timed = (*scaled.values(), report["baseline_seconds"], report["vizdoom_alone_ms"])
    assert all(figure > 0 for figures in timed for figure in figures.values())
    assert all(
        part in survey.as_text(report)
        for part in ("native", "ViZDoom alone", "its interface", "DIAMOND", "batch, moderngl")
    )


def test_the_two_rasterisers_draw_the_same_materials_and_equally_good_frames():
    report, _ = evaluate(EvalConfig(share=0.01, device="cpu"), ["agreement"], workers=1)
    numba, moderngl = (report["tables"]["agreement"][name] for name in ("numba", "moderngl"))
    assert moderngl["% the same material"]["mean"] >= 98
    assert moderngl["psnr"]["mean"] == pytest.approx(numba["psnr"]["mean"], abs=0.5)
