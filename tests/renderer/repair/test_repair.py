from dataclasses import replace

import numpy as np
import pytest

from logic.world.action import Action
from renderer.conditions.grounding import Grounding
from renderer.repair.counters import CounterRepair
from training.evaluation.bar_reader import BarReader


@pytest.fixture(scope="module")
def counters(pipeline):
    return CounterRepair(pipeline.art, pipeline.appearance)


@pytest.fixture(scope="module")
def reader(wads):
    return BarReader(wads)


def test_a_right_bar_is_left_alone(start, counters):
    engine = start()
    frame = engine.reference_frame().copy()
    assert counters.repair(frame, engine.state) == 0
    assert (frame == engine.reference_frame()).all()


@pytest.mark.parametrize("flash", [0, 0.6])
def test_each_wrong_counter_is_redrawn_and_counted(start, counters, reader, flash):
    engine = start()
    before = reader.read(engine.reference_frame())
    frame = (engine.reference_frame() * (1 - flash) + np.array([255, 0, 0]) * flash).astype(np.uint8)
    player = engine.state.player
    player = replace(
        player,
        hurt=int(70 * flash),
        health=7,
        keys=("redskull",),
        weapons=("pistol", "bfg9000"),
        ammo=player.ammo | {"cells": 42},
    )
    assert counters.repair(frame, replace(engine.state, player=player)) == 4
    assert reader.read(frame) == before | {"health": "7", "red key": "skull", "slot 7": "yes", "cells": "42"}
    assert frame[208:, 48:90, 0].min() >= int(255 * flash) - 8


def test_any_damage_to_the_bar_is_repaired(start, counters, reader):
    engine, random = start(), np.random.default_rng(0)
    truth = engine.reference_frame()
    for _ in range(400):
        gain, offset, noise = random.uniform(0, 1.5), random.uniform(-30, 120, 3), random.uniform(0, 12)
        frame = (truth * gain + offset + random.normal(0, noise, truth.shape)).clip(0, 255).astype(np.uint8)
        counters.repair(frame, replace(engine.state, player=replace(engine.state.player, hurt=random.integers(2))))
        assert reader.read(frame) == reader.read(truth), (gain, offset, noise)


@pytest.mark.parametrize("grounding", list(Grounding))
def test_the_repaired_frame_is_the_one_in_history(pipeline, start, reader, grounding):
    engine, stream = start(), pipeline.open_stream(grounding)
    for _ in range(30):
        frame = pipeline.draw([stream], [engine.step(Action(attack=True))], [Action(attack=True)])[0].frame
        assert reader.read(frame)["ammo"] == str(engine.state.player.ammo["bullets"])
    assert (stream.history.past.last == frame).all() and engine.state.player.ammo["bullets"] < 50


@pytest.mark.parametrize(("repair", "restarts"), [(True, 1), (False, 0)])
def test_a_teleport_restarts_history(pipeline, start, repair, restarts):
    engine, stream = start(), pipeline.open_stream(Grounding.GEOMETRY, repair=repair)
    far = next(actor for actor in engine.state.actors if actor.pickup and actor.x > engine.state.player.x + 500)
    for commands in ([], [], [f"warp {far.x:.0f} {far.y:.0f}"]):
        pipeline.draw([stream], [engine.step(Action(), commands)], [Action()])
    assert stream.restarts == restarts


@pytest.mark.parametrize(("spoilt", "restarts"), [(True, 1), (False, 0)])
def test_a_denoisers_history_that_has_decayed_is_restarted(blend, start, spoilt, restarts):
    engine, stream = start(), blend.open_stream(Grounding.STATE)
    for _ in range(20):
        blend.draw([stream], [engine.step(Action())], [Action()])
        # ViZDoom's frame, since at this level the model's own may decay by themselves.
        stream.history.past.last[:208] = engine.reference_frame()[:208][:: -1 if spoilt else 1]
    assert stream.restarts == restarts


def test_the_ghost_of_a_digit_in_a_blank_cell_is_wiped(start, counters, reader):
    engine = start()
    truth, fuller = engine.reference_frame(), engine.reference_frame().copy()
    player = engine.state.player
    counters.repair(fuller, replace(engine.state, player=replace(player, ammo=player.ammo | {"bullets": 150})))
    for strength in (0.01, 0.02, 0.03, 0.05):
        frame = (truth * (1 - strength) + fuller * strength).round().astype(np.uint8)
        counters.repair(frame, engine.state)
        assert reader.read(frame) == reader.read(truth), strength
