import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from hybrid import Action, Game, UserError
from hybrid.game.add_ons import all_learned, read_embedding
from logic.wad.art import Art
from logic.wad.stack import WadStack
from renderer.appearance.add_ons import with_add_ons, write_add_on
from renderer.appearance.embedding import TexelEmbedding
from renderer.appearance.look_up import Appearance
from renderer.gbuffer.pixels import PixelClass
from renderer.models.painter.model import PainterModel
from training.evaluation.metrics import psnr
from training.evaluation.suites.learning import new_art_wad

STORED = Path(__file__).parents[2] / "stored"


def look(path):
    with Game(wad=path, grounding="geometry") as game:
        frame = [game.step(Action(forward=1, turn=-1)) for _ in range(25)][-1]
        return frame, psnr(frame, game.reference_frame()), game.drawing.gbuffer.pixels["kind"] == PixelClass.ACTOR


def test_play_says_how_to_learn_new_art_and_then_finds_what_was_learned(command, tmp_path, monkeypatch, pipeline):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    (path := tmp_path / "my art.wad").write_bytes(new_art_wad())
    with pytest.warns(UserWarning, match=r"not learned NEWF00, .* To teach it: hybrid-doom learn '.*my art.wad'"):
        frame, before, figure = look(path)
    assert figure.sum() > 100 and np.ptp(frame[figure].mean(0)) > 40  # vividly coloured
    assert "Learned 21 new pictures" in command("learn", path).stdout
    with warnings.catch_warnings(action="error", category=UserWarning):
        assert look(path)[1] > before + 3
    assert not list(command.folder.iterdir())

    art, painter = Art(wads := WadStack(path)), pipeline.model.others["painter"]
    learned, model = all_learned(pipeline.model.embedding, wads, art), PainterModel(painter, art)
    for_another = {"another painter": learned.latents[painter.identity]}

    def mean_psnr(latents):
        appearance = Appearance(art, replace(learned, latents=latents))
        new = [material for material, (_, name) in enumerate(art.names) if name.startswith("NEW")]
        errors = [model.materials(appearance).picture(each) - appearance.picture(each).astype(float) for each in new]
        return np.mean([10 * np.log10(255**2 / np.square(each).mean()) for each in errors])

    assert mean_psnr(learned.latents) - 0.1 > mean_psnr({}) == mean_psnr(for_another)


@pytest.mark.parametrize(("version", "latents"), [(1, {}), (2, {"0123456789abcdef": {7: [list(range(-8, 8))]}})])
def test_a_stored_add_on_opens(version, latents):
    base = read_embedding(None)
    joined = with_add_ons(base, [STORED / f"format-{version}.learned"], {7: 64})
    assert np.array_equal(joined.colours[0][joined.by_hash()[7]], base.colours[0][:64])
    assert {
        name: {key: grid.tolist() for key, grid in each.items()} for name, each in joined.latents.items()
    } == latents


def test_an_add_on_outlives_its_weights_and_never_replaces_what_they_know(tmp_path):
    old = read_embedding(None)
    first, size = int(old.hashes[0]), int(old.sizes[0])
    codes = np.arange(64, dtype=np.uint8)
    write_add_on(tmp_path / "a.learned", TexelEmbedding.of({7: codes, first: np.zeros(size, np.uint8)}, old.colours))
    new = replace(old, colours=old.colours[:, ::-1])
    joined = with_add_ons(new, [tmp_path / "a.learned"], {7: 64, first: size}).by_hash()
    assert np.array_equal(new.colours[0][joined[7]], old.colours[0][codes])
    assert np.array_equal(joined[first], old.by_hash()[first])


def test_a_damaged_add_on_is_named(tmp_path):
    (tmp_path / "mine.wad").write_bytes(new_art_wad())
    (tmp_path / "mine.learned").write_bytes(b"half a file")
    with pytest.raises(UserError, match="mine.learned: is damaged"):
        Game(wad=tmp_path / "mine.wad")
