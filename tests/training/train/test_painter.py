"""`train --preset painter`, with a random VGG in place of the download."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from hybrid import Action, Game, UserError
from renderer.appearance.embedding import TexelEmbedding
from training import vgg
from training.record.episode import open_episodes
from training.train.adversarial import PatchDiscriminator, contrast_loss
from training.train.experiment import read_experiment
from training.train.objectives.painter import PainterObjective
from training.train.trainer import train


@pytest.fixture
def fit(room, pipeline, tmp_path, monkeypatch):
    """Trains from a model that has no painter, and that knows only the art of the room's first frame."""
    shown = np.unique(pipeline.gbuffer(open_episodes(room / "recordings")[0].state(0)).pixels["material"])
    learned = pipeline.model.embedding.by_hash()
    few = {each: learned[each] for each in pipeline.art.hashes[shown].tolist() if each in learned}
    embedding = TexelEmbedding.of(few, pipeline.model.embedding.colours)
    replace(pipeline.model, embedding=embedding, dreamer=None, others={}, levels=None).save(tmp_path / "init")
    with torch.random.fork_rng():
        torch.manual_seed(0)
        backbone = vgg.build_vgg16(vgg.RELU3_3).requires_grad_(False)
    monkeypatch.setattr(vgg, "load_vgg16", lambda last: backbone[: last + 1])

    def fit(name, **changes):
        small = {"init": str(tmp_path / "init"), "steps": 8, "batch": 4, "renew_every": 4, "checkpoint_seconds": 0}
        experiment = read_experiment(["painter"]).changed(**small | {"validate_every": 8} | changes)
        return train(room / "recordings", tmp_path / name, device="cpu", experiment=experiment)

    return fit


@pytest.mark.filterwarnings("ignore:.*has not learned")
def test_it_trains_every_part_resumes_exactly_and_then_draws_geometry(fit, room, tmp_path, monkeypatch):
    seen, forward = [], PainterObjective.forward

    def spy(objective, batch):
        if len(seen) == 8 + 6:
            seen.append(None)
            raise KeyboardInterrupt
        seen.append(set(losses := forward(objective, batch)))
        return losses

    monkeypatch.setattr(PainterObjective, "forward", spy)
    unbroken = fit("unbroken")
    assert seen[0] == {"log_l1"} and seen[-1] == {"log_l1", "perceptual", "contrast", "adversarial", "discriminator"}
    with pytest.raises(KeyboardInterrupt):
        fit("broken")
    assert fit("broken").identity == unbroken.identity and len(seen) == 8 + 7 + 2
    untrained = fit("untrained", steps=0).others["painter"]
    assert not any(map(torch.equal, unbroken.others["painter"].encoder.parameters(), untrained.encoder.parameters()))
    with Game(wad=room / "room.wad", engine="native", model=tmp_path / "unbroken", grounding="geometry") as game:
        assert game.step(Action()).std() > 10 and "Painter" in game.drawing.path


def test_the_denoisers_settings_are_refused(fit):
    with pytest.raises(UserError, match="context has no effect when the stages are painter"):
        fit("model", context=4)


def test_neither_side_of_the_adversarial_loss_trains_the_other():
    discriminator, fake = PatchDiscriminator(), torch.rand(2, 3, 32, 32, requires_grad=True)
    fooled, own = discriminator.hinge_losses(fake, torch.rand(2, 3, 32, 32), torch.rand(2, 2, 32, 32))
    wanted = [fake, discriminator.heads[0].weight]
    reached = [
        [each is not None for each in torch.autograd.grad(loss, wanted, allow_unused=True)] for loss in (fooled, own)
    ]
    assert reached == [[True, False], [False, True]]


def test_the_contrast_loss_minds_a_blur_and_not_another_grain():
    real, other = torch.randn(2, 4, 3, 32, 32, generator=torch.Generator().manual_seed(0)) / 4
    assert contrast_loss(other, real) < 0.2 < 0.9 < contrast_loss(0 * real, real)
