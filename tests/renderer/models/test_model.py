import json
import shutil

import numpy as np
import pytest
import torch

from logic.io.errors import UserError
from logic.world.action import Action
from renderer.conditions.grounding import Grounding
from renderer.models.blend.sampler import Sampler
from renderer.models.folder import Model
from renderer.models.layout import SHIPPED
from renderer.models.network import Network
from renderer.models.sampling import Sampling
from training.evaluation.metrics import psnr


@pytest.fixture
def copied(tmp_path):
    return shutil.copytree(SHIPPED, tmp_path / "model")


def test_the_shipped_weights_keep_to_their_size():
    sizes = [path.stat().st_size for path in SHIPPED.rglob("*") if path.is_file()]
    assert max(sizes) <= 16 * 2**20 and sum(sizes) <= 24 * 2**20


@pytest.mark.parametrize("name", ["texels.safetensors", "denoiser/config.json", "model.json"])
def test_a_damaged_file_is_named(copied, name):
    (copied / name).write_bytes((copied / name).read_bytes()[:-9])
    with pytest.raises(UserError, match=f"{name}: is damaged"):
        Model.load(copied)


def test_a_model_that_is_saved_again_holds_no_path_and_keeps_its_dreamer(tmp_path):
    Model.load().save(tmp_path)
    saved, shipped = (json.loads((each / "dreamer/config.json").read_text()) for each in (tmp_path, SHIPPED))
    assert saved == {name: value for name, value in shipped.items() if name != "_diffusers_version"}


def test_a_later_format_asks_for_an_upgrade(copied):
    manifest = json.loads((copied / "model.json").read_text())
    (copied / "model.json").write_text(json.dumps(manifest | {"format_version": 99}))
    with pytest.raises(UserError, match="format version 99"):
        Model.load(copied)


def test_four_steps_follow_their_sigmas_and_still_draw_doom(pipeline, start):
    assert Sampling(4).sigmas == pytest.approx([20, 0.5, 0.12, 0.03, 0], abs=0.005)
    engine, stream = start(), pipeline.open_stream(Grounding.MATERIALS)
    one = pipeline.draw([stream], [engine.step(Action())], [Action()])[0]
    four = Sampler(pipeline.model.denoiser, 4).sample([one.conditions], [stream.random])[0]
    assert (four != one.frame).any() and psnr(four, engine.reference_frame()) > 28


def test_a_stream_draws_in_a_batch_as_it_does_alone(pipeline, native):
    """Each is at another level and has another seed, so that no one's frame could pass for another's."""
    engine, action = native("MAP01"), Action(forward=1, turn=5)
    alone, batch = ([pipeline.open_stream(level, int(level)) for level in Grounding] for _ in range(2))
    for _ in range(3):
        state = engine.step(action)
        own = [pipeline.draw([stream], [state], [action])[0].frame for stream in alone]
        batched = [drawing.frame for drawing in pipeline.draw(batch, [state] * 4, [action] * 4)]
    assert np.array_equal(own, batched) and len({frame.tobytes() for frame in batched}) == 4


def test_the_denoiser_has_learned_the_flash_of_damage(pipeline, start):
    engine, stream = start(), pipeline.open_stream(Grounding.MATERIALS)
    engine.step(Action(), ["summon shotgunguy"])
    while engine.state.player.hurt < 9:
        engine.step(Action())
    frame = pipeline.draw([stream], [engine.state], [Action()])[0].frame
    assert frame[:208].mean((0, 1)) == pytest.approx(engine.reference_frame()[:208].mean((0, 1)), abs=6)
    assert frame[:208, :, 0].mean() > frame[:208, :, 1].mean() + 30


def test_diffusers_opens_a_network_that_we_saved_and_we_open_one_that_it_saved(tmp_path):
    from diffusers import ConfigMixin, ModelMixin
    from diffusers.configuration_utils import register_to_config

    class Ours(Network):
        def __init__(self, width=2, depth=1):
            super().__init__()
            self.layer = torch.nn.Linear(width, depth)

    class Theirs(ModelMixin, ConfigMixin):
        @register_to_config
        def __init__(self, width=2, depth=1):
            super().__init__()
            self.layer = torch.nn.Linear(width, depth)

    for writer, reader in ((Ours, Theirs), (Theirs, Ours)):
        (saved := writer(5)).save_pretrained(tmp_path / writer.__name__)
        opened = reader.from_pretrained(tmp_path / writer.__name__)
        assert opened.config.width == 5 and torch.equal(opened.layer.weight, saved.layer.weight)
