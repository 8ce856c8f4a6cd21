import shutil

import huggingface_hub
import numpy as np
import pytest

from hybrid import Action, Game, UserError
from renderer.models.layout import SHIPPED

CHANGES = {
    "ammo": {"set": "player.ammo.bullets", "to": 7},
    "health": {"set": "player.health", "to": 15},
    "armor": {"set": "player.armor", "to": 88},
    "keys": {"set": "player.keys.redcard", "to": True},
}


def differs(game, edit):
    """Whether the edit changes any pixel of the next frames."""
    with game.fork() as one, game.fork() as other:
        other.edit(edit)
        return any(
            not np.array_equal(*frames)
            for frames in zip(*([each.redraw(), each.step(Action())] for each in (one, other)), strict=True)
        )


@pytest.mark.parametrize("field", [*CHANGES, "actors", "light"])
def test_a_hidden_field_changes_no_pixel_at_any_level_and_a_shown_one_does(arena, field):
    with Game(wad=arena.wads.files[1], engine="native", hide=[field.upper()]) as game, arena.fork() as shown:
        player = arena.state.player
        game.edit({"set": "player.position", "to": [player.x, player.y]}, {"set": "player.angle", "to": 0})
        shown.edit({"set": "player.angle", "to": 0})
        own = {
            "actors": {"spawn": "doomimp", "x": player.x + 100, "y": player.y},
            "light": {"set": f"sectors.{player.sector}.light", "to": 90},
        }
        for level in game.stream.levels:
            game.grounding = shown.grounding = level
            assert not differs(game, (CHANGES | own)[field]) and differs(shown, (CHANGES | own)[field]), level
        assert not game.state.hidden and game.state.player.ammo["bullets"] == 50


def test_a_save_and_a_restart_keep_it_hidden_and_so_it_is_from_a_guest(tmp_path):
    seen = []

    class Guest:
        def observe(self, frame, action, state):
            seen.append(state.player.ammo["bullets"])

        def predict(self, action, state):
            self.observe(None, action, state)
            return np.zeros((240, 320, 3), np.uint8)

    with Game(engine="native", model=Guest, hide="ammo, keys") as game:
        game.restart(), game.step(Action()), game.step(Action()), game.save(tmp_path / "game.save")
        with pytest.raises(UserError, match="pose can be hidden only"):
            Game(engine="native", model=Guest, hide="pose")
    with Game.load(tmp_path / "game.save", model=Guest) as game:
        game.step(Action())
    assert len(seen) > 4 and not any(seen)


def test_the_pose_can_be_hidden_only_where_there_is_no_gbuffer():
    with Game(engine="native", grounding="state", hide=["pose"]) as game:
        game.step(Action(forward=1)), game.step(Action(forward=1))
        given = game.drawing.conditions
        assert not (given["pose"].any() or given["step"].any() or given["motion"].any()) and given["rays"].any()
        with pytest.raises(UserError, match="At geometry, painter is given it through the G-buffer"):
            game.grounding = "geometry"
        assert game.grounding == "state"
    with pytest.raises(UserError, match="Did you mean ammo"):
        Game(engine="native", hide=["amo"])


def test_a_model_is_fetched_by_its_hub_name_but_a_mistyped_path_is_not_sent_there(tmp_path, monkeypatch):
    asked = []

    def download(name, **_):
        asked.append(name)
        return shutil.copytree(SHIPPED, tmp_path / "cache")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    with Game(engine="native", model="someone/doom") as game:
        assert game.pipeline.model.folder == tmp_path / "cache"
    with pytest.raises(UserError, match="runs/mien: is not a whole model"):
        Game(engine="native", model="runs/mien")
    assert asked == ["someone/doom"]
