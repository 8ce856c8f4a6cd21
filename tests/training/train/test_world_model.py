"""`train --preset world-model`, with a random VGG in place of the download."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from hybrid import Action, Game, UserError
from renderer.conditions.grounding import Grounding
from renderer.models.latent.conditions import LAYOUT
from renderer.models.latent.model import LatentModel
from renderer.models.latent.recall import BELIEVED
from renderer.models.own_code import ALLOWED
from training import vgg
from training.record.episode import open_episodes
from training.record.importing import import_frames
from training.record.playback import write_video
from training.train.experiment import Experiment, read_experiment
from training.train.objectives.belief import BeliefObjective
from training.train.objectives.transformer import TransformerObjective
from training.train.trainer import train

SHAPE = {"width": 64, "layers": 1, "cell_width": 16, "context": 3, "table_size": 1024}
SMALL = {"steps": 8, "batch": 4, "renew_every": 4, "checkpoint_seconds": 0, "transformer": SHAPE}


@pytest.fixture(autouse=True)
def random_vgg(monkeypatch):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        backbone = vgg.build_vgg16().requires_grad_(False)
    monkeypatch.setattr(vgg, "load_vgg16", lambda last: backbone[: last + 1])


@pytest.fixture
def fit(room, pipeline, tmp_path):
    """Trains from a model that has only a denoiser."""
    replace(pipeline.model, dreamer=None, others={}, levels=None).save(tmp_path / "init")

    def fit(name, **changes):
        own = {
            "init": str(tmp_path / "init"),
            "autoencoder_steps": 2,
            "belief_steps": 2,
            "decoder_steps": 2,
            "validate_every": 0,
        }
        experiment = read_experiment(["world-model"]).changed(**SMALL | own | changes)
        return train(room / "recordings", tmp_path / name, device="cpu", experiment=experiment)

    return fit


def test_it_resumes_exactly_among_its_own_rollouts_and_its_map_becomes_home(fit, room, tmp_path, monkeypatch):
    seen, forward = [], TransformerObjective.forward

    def spy(objective, batch):
        if len(seen) == 8 + 6:
            seen.append(None)
            raise KeyboardInterrupt
        seen.append(batch)
        return forward(objective, batch)

    monkeypatch.setattr(TransformerObjective, "forward", spy)
    unbroken = fit("unbroken", validate_every=8)
    assert [len(batch.lanes) for batch in seen] == [0] + [2] * 7
    at_history = np.concatenate([batch.vectors[batch.has_state.numpy() == 0] for batch in seen])
    of_the_state = [field.name for field in LAYOUT.vector if field.source == "state" and field.name not in BELIEVED]
    assert any(each.any() for batch in seen for each in batch.sketches)
    assert len(at_history) and not any(at_history[:, LAYOUT[name]].any() for name in of_the_state)
    with pytest.raises(KeyboardInterrupt):
        fit("broken")
    assert fit("broken").identity == unbroken.identity and len(seen) == 8 + 7 + 2
    with Game(wad=room / "room.wad", engine="native", model=tmp_path / "unbroken", grounding="state") as game:
        game.step(Action())
        assert "Transformer" in game.drawing.path and not game.stream.home_notice(game.state.level)
        game.grounding = "history"
        game.step(Action()), game.step(Action(forward=1))
        assert game.stream.model.tracker


def test_the_belief_resumes_exactly(fit, monkeypatch):
    steps, batch = [], BeliefObjective.batch

    def spy(objective, step):
        steps.append(step)
        if len(steps) == 3 + 3:
            raise KeyboardInterrupt
        return batch(objective, step)

    monkeypatch.setattr(BeliefObjective, "batch", spy)
    only = {"steps": 0, "autoencoder_steps": 0, "decoder_steps": 0, "belief_steps": 3}
    unbroken = fit("unbroken", **only)
    with pytest.raises(KeyboardInterrupt):
        fit("broken", **only)
    assert fit("broken", **only).identity == unbroken.identity and steps == [0, 1, 2, 0, 1, 2, 2]


def test_history_only_is_taught_no_pose_and_so_has_no_belief(fit):
    model = fit("model", steps=2, levels={"history": 1})
    assert "belief" not in model.others and not model.others["transformer"].config.recalls


def test_every_stage_trains_in_bfloat16(fit):
    networks = fit("narrow", steps=3, precision="bfloat16").others.values()
    assert len(networks) == 3 and all(each.isfinite().all() for network in networks for each in network.parameters())


def test_the_decoders_stage_leaves_the_latents_as_the_transformer_learned_them(fit):
    before, after = (fit(f"{steps}", steps=0, decoder_steps=steps).others["autoencoder"] for steps in (0, 2))
    images = torch.rand(1, 3, 240, 320)
    assert torch.equal(latents := before.encode(images), after.encode(images))
    assert not torch.equal(before.decode(latents), after.decode(latents))


def test_imported_frames_train_the_history_level_alone(room, tmp_path):
    (episode,) = open_episodes(room / "recordings")
    write_video(episode, tmp_path / "film.mp4")
    (tmp_path / "actions.csv").write_text("turn\n" + "5\n" * 40)
    import_frames(tmp_path / "film.mp4", tmp_path / "actions.csv", tmp_path / "imported")
    model = train(tmp_path / "imported", tmp_path / "model", experiment=Experiment(**SMALL | {"steps": 2}))
    assert LatentModel.levels_of(model.others["transformer"]) == [Grounding.HISTORY] and "belief" not in model.others
    with Game(wad=room / "room.wad", engine="native", model=tmp_path / "model", grounding="history") as game:
        game.step(Action()), game.step(Action())
        assert "Transformer" in game.drawing.path
    with pytest.raises(UserError, match="Only the history level can be trained"):
        train(tmp_path / "imported", tmp_path / "other", experiment=Experiment(levels={"state": 1}))


def test_a_transformer_needs_an_autoencoder(fit):
    with pytest.raises(UserError, match="autoencoder before transformer"):
        fit("model", stages=["transformer"], autoencoder_steps=None, belief_steps=None, decoder_steps=None)


def test_a_field_is_hidden_in_training_and_then_in_play_and_one_function_adds_another(fit, room, tmp_path, monkeypatch):
    (tmp_path / "my_fields.py").write_text("def heading(state):\n    return [state.player.angle / 360, 1]\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv(ALLOWED, "")
    seen, forward = [], TransformerObjective.forward
    monkeypatch.setattr(TransformerObjective, "forward", lambda own, batch: seen.append(batch) or forward(own, batch))
    fit("model", hide=["Ammo"], fields=["my_fields:heading"])
    vectors, has_state = np.concatenate([each.vectors for each in seen]), torch.cat([each.has_state for each in seen])
    counters = vectors[:, LAYOUT["counters"]]
    assert counters[:, 3:6].any() and not (counters[:, :3].any() or counters[:, 9:].any())
    assert vectors[:, -1].tolist() == has_state.tolist()
    settings = {"wad": room / "room.wad", "engine": "native", "model": tmp_path / "model", "grounding": "state"}
    with Game(**settings) as game, Game(**settings, hide="heading") as without:
        assert not np.array_equal(game.step(Action(turn=90)), without.step(Action(turn=90)))
        given = game.drawing.conditions
        assert given["heading"].tolist() == [game.state.player.angle / 360, 1] and not given["counters"][:3].any()
    monkeypatch.setenv(ALLOWED, "")
    with pytest.raises(UserError, match="importing that runs its code"):
        Game(**settings)
    with pytest.raises(UserError, match="pose can be hidden only from the transformer"):
        fit("other", stages=["painter"], hide=["pose"])
