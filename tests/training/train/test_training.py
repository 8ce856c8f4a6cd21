import numpy as np
import pytest

from hybrid import Action, Game
from hybrid.game.render_stream import RenderStream
from renderer.appearance.embedding import TexelEmbedding
from renderer.models.blend.denoiser import Denoiser
from renderer.models.folder import Model
from tests.rooms import DEADLY_FLOOR, room_text, write_rooms
from training.evaluation.metrics import psnr
from training.record.recorder import record
from training.train.trainer import train

pytestmark = pytest.mark.filterwarnings("ignore:This model has not learned the status bar")


def quality(wad, model):
    with Game(wad=wad, model=model, seed=1) as game:
        return np.mean([psnr(game.step(Action(turn=-5)), game.reference_frame()) for _ in range(70)])


def test_a_tiny_record_train_and_play_run_lowers_the_error(tmp_path, monkeypatch):
    """The floor hurts, so there are flashes for the denoiser to learn beside the texels."""
    monkeypatch.setattr(
        RenderStream, "_takes_prompts", lambda *_: False
    )  # they would stand in for what was not learned
    wad = write_rooms(tmp_path / "room.wad", room_text(special=DEADLY_FLOOR, size=128))
    record(tmp_path / "recordings", wad, episodes=1, gallery=False, actions=[Action(turn=7)] * 120)
    texels_alone = train(tmp_path / "recordings", tmp_path / "texels", steps=0, dream_steps=0)
    train(tmp_path / "recordings", tmp_path / "trained", steps=80, dream_steps=0)
    learned = texels_alone.embedding
    nothing = TexelEmbedding(learned.hashes[:0], learned.sizes[:0], learned.codes[:1], learned.colours)
    Model(nothing, Denoiser()).save(tmp_path / "blank")
    blank, texels, trained = (quality(wad, tmp_path / name) for name in ("blank", "texels", "trained"))
    assert blank + 3 < texels < trained - 1
