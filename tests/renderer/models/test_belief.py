"""The shipped belief, by which `history` draws rooms from one frame and the keys."""

import math

import numpy as np
import pytest
import torch

from logic.world.action import TICS_PER_SECOND, Action
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Tic
from renderer.conditions.vector_fields import action_vector
from renderer.models.belief.field import SKETCH_ROWS, shrink
from renderer.models.belief.ground import ROOM, Ground
from renderer.models.belief.tracker import Belief
from renderer.models.latent.conditions import sprite_code
from training.evaluation.metrics import psnr


@pytest.fixture
def tracker(pipeline):
    return pipeline.frame_models[Grounding.HISTORY].tracker


def stand(engine, place=None, turn=0):
    engine.step(Action(turn=turn), ["notarget", "god", *[f"warp {place}"] * bool(place)])
    for _ in range(20):
        engine.step(Action())
    return engine


def advance(tracker, belief, action):
    return tracker.advance(belief, np.array(action_vector(action), np.float32), math.radians(action.turn))


def distance(belief, player):
    return math.dist(belief.pose[:2], (player.x, player.y))


def is_placed_right(tracker, engine):
    belief, player = tracker.place(Belief(), engine.reference_frame()), engine.state.player
    turned_by = abs((math.degrees(belief.pose[3]) - player.angle + 180) % 360 - 180)
    is_armed = tracker.weapon_pose(belief)[0] == sprite_code(player.pose)
    return distance(belief, player) < 16 and turned_by < 2 and is_armed and not belief.doubt


def test_the_start_and_most_other_frames_of_the_home_map_are_placed_where_they_were_seen(pipeline, tracker, start):
    engine, random = stand(start()), np.random.default_rng(0)
    assert is_placed_right(tracker, engine)
    places = random.choice(pipeline.model.others["belief"].ground.places(8), 12)
    right = [
        is_placed_right(tracker, stand(engine, f"{x:.0f} {y:.0f}", random.uniform(-180, 180))) for x, y, _ in places
    ]
    assert sum(right) > 6


def test_a_red_flash_is_taken_out_of_a_frame(pipeline, start):
    plain = stand(start()).reference_frame()
    flashed = (0.6 * plain + 0.4 * np.array([255, 0, 0])).round().astype(np.uint8)
    undone = pipeline.model.others["belief"].flash.undo(shrink(flashed))
    assert abs(undone - shrink(plain)[:SKETCH_ROWS]).mean() < 2


def test_the_keys_move_a_belief_as_they_move_the_player(tracker, start):
    engine = stand(start())
    belief = tracker.place(Belief(), engine.reference_frame())
    first = belief
    for action in [Action()] * 3 + [Action(forward=1)] * 25 + [Action(turn=-3)] * 10 + [Action(forward=-1)] * 10:
        belief = advance(tracker, belief, action)
        engine.step(action)
    assert distance(first, engine.state.player) > 100 and distance(belief, engine.state.player) < 24


def test_a_shot_changes_the_weapons_picture_until_it_is_over(tracker, start):
    belief = tracker.place(Belief(), stand(start()).reference_frame())
    sprites = [(belief := advance(tracker, belief, Action(attack=tic < 3))).sprite for tic in range(-3, 50)]
    assert len(set(sprites)) > 2 and sprites[-1] == tracker.place(Belief(), stand(start()).reference_frame()).sprite


def test_no_keys_take_a_belief_off_the_ground(pipeline, tracker, start):
    belief, random = tracker.place(Belief(), stand(start()).reference_frame()), np.random.default_rng(0)
    ground, places = pipeline.model.others["belief"].ground, []
    for _ in range(40):
        action = Action(*random.integers(-1, 2, 2).tolist(), float(random.choice([0, 0, 3, -180])), run=True)
        places += [(belief := advance(tracker, belief, action)).pose[:2] for _ in range(25)]
    assert min(ground.at(each)[ROOM] for each in places) >= min(ground.at(places[0])[ROOM], 0)
    assert np.ptp(places, axis=0).max() > 200


def test_a_move_slides_along_a_wall_and_climbs_a_step_but_no_ledge():
    def slide(move, height=0):
        ground, (x, y) = Ground((0, 0), 1, (60, 60)), np.indices((60, 60))
        ground.values.copy_(torch.tensor(np.stack([40 - x, height * (y < 30)])))
        return ground.slide(np.array([39.0, 30, 0]), np.array(move, float))

    assert slide((6, 6)) == pytest.approx((1, 6), abs=0.1) and slide((-6, 2)) == pytest.approx((-6, 2))
    assert slide((0, -9), height=24)[1] == -9 and slide((0, -9), height=64)[1] > -1


def test_history_draws_the_room_that_a_turn_brings_into_view(pipeline, start):
    engine, stream = stand(start(), "1100 -500"), pipeline.open_stream(Grounding.HISTORY, repair=False)
    stream.show(first := engine.reference_frame(), Tic(engine.state, Action(), None))
    for action in [Action(turn=5)] * 36:
        (drawing,) = pipeline.draw([stream], [engine.step(action)], [action])
    assert psnr(drawing.frame, engine.reference_frame()) > psnr(first, engine.reference_frame()) + 3


def test_without_repair_the_status_bar_stays_as_the_first_frame_had_it(pipeline, native):
    engine, stream, action = native("MAP01"), pipeline.open_stream(Grounding.HISTORY, repair=False), Action(attack=True)
    bars = [pipeline.draw([stream], [engine.step(action)], [action])[0].frame[208:] for _ in range(30)]
    assert np.array_equal(bars[1], bars[-1]) and abs(bars[1] - bars[0].astype(int)).mean() < 8


def test_another_maps_frame_is_kept_for_a_second_and_then_gives_way_to_the_home_map(pipeline, start, monkeypatch):
    engine, stream, sketched = stand(start("MAP03")), pipeline.open_stream(Grounding.HISTORY), []
    sketch = stream.model.tracker.sketch
    monkeypatch.setattr(stream.model.tracker, "sketch", lambda pose: sketched.append(engine.state.tic) or sketch(pose))
    stream.show(engine.reference_frame(), Tic(first := engine.state, Action(), None))
    for _ in range(TICS_PER_SECOND + 1):
        pipeline.draw([stream], [engine.step(Action())], [Action()])
    assert sketched == [first.tic + TICS_PER_SECOND, first.tic + TICS_PER_SECOND + 1]


def test_a_belief_that_another_model_saved_is_placed_anew(tracker):
    saved = tracker.export(Belief(np.ones(4), np.ones(3), sprite=1))
    assert tracker.restore(saved).pose.tolist() == [1] * 4
    assert tracker.restore(saved | {"network": [1]}).pose is tracker.restore(None).pose is None


@pytest.mark.parametrize("damage", [{"pose": [math.nan] * 4}, {"step": [1e300] * 3}, {"sprite": 999}, {"memory": [0]}])
def test_a_damaged_belief_is_refused(tracker, damage):
    with pytest.raises(ValueError, match=r"range|reshape"):
        tracker.restore(tracker.export(Belief(np.ones(4))) | damage)
