import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from logic.io.errors import UserError
from logic.world.action import Action
from renderer.conditions import vector_fields
from renderer.conditions.grounding import Grounding
from renderer.conditions.pixel_fields import standard_fields
from renderer.conditions.spec import Conditions, ConditionSpec, Field
from renderer.models.blend.conditions import SPEC
from renderer.models.blend.model import BlendModel
from renderer.models.folder import Model
from renderer.models.frame_model import FrameModel

STORED_MODEL = Path(__file__).parents[2] / "stored/format-1.model"
FAR = Field(
    "far", 1, Grounding.GEOMETRY, "gbuffer", lambda request: request.tic.gbuffer.pixels["depth"][..., None] > 99
)


class Black(FrameModel):
    def __init__(self, spec):
        self.spec = spec

    def predict(self, requests, conditions):
        return [np.zeros((240, 320, 3), np.uint8) for _ in requests]


def draw(pipeline, state, spec, level=Grounding.GEOMETRY):
    stream = pipeline.open_stream(level, repair=False, own_model=Black(spec))
    return [pipeline.draw([stream], [state], [Action(forward=1)])[0] for _ in range(2)][-1]


def test_the_blend_denoisers_fields_lie_where_its_released_weights_expect_them():
    assert (SPEC.channels, SPEC.vector_size) == (33, 80)
    assert SPEC.starts("reprojected", "known", "nearness", "action", "has_past") == [12, 21, 28, 60, 77]


def test_a_model_gets_the_fields_that_it_names_and_a_new_one_needs_only_declaring(pipeline, native):
    state = native("MAP01").state
    spec = ConditionSpec((*standard_fields("class"), FAR, *standard_fields("light")), (vector_fields.ACTION,))
    drawing = draw(pipeline, state, spec)
    given, pixels = drawing.conditions, drawing.gbuffer.pixels
    assert given.pixels.shape == (240, 320, 3) and given.vector.tolist() == [1, 0, 0, 0, 0, 0, 0]
    assert (given["far"][..., 0] == (pixels["depth"] > 99)).all() and 0 < given["far"].mean() < 1
    assert (given["light"][..., 0] == 255 - 8 * pixels["shade"]).all()
    assert not draw(pipeline, state, spec, Grounding.STATE).conditions.pixels.any()


def test_hiding_a_field_zeroes_it_in_a_copy():
    given = Conditions(SPEC, np.ones((2, 2, 33), np.uint8), np.ones(80, np.float32))
    hidden = given.hiding(lambda field: field.name in ("normal", "pose"))
    assert (hidden.pixels[0, 0].sum(), hidden.vector.sum(), given.vector.sum()) == (31, 75, 80)
    assert not hidden["normal"].any() and not hidden["pose"].any() and given.pixels.all()


def test_a_field_that_outgrows_its_declared_size_is_refused(pipeline, native):
    spec = ConditionSpec(vector=(replace(vector_fields.POSE, size=4),))
    with pytest.raises(UserError, match="pose is declared with size 4"):
        draw(pipeline, native().state, spec)


def test_an_81st_entry_is_refused_by_weights_that_were_trained_on_80(monkeypatch):
    longer = replace(SPEC, vector=(*SPEC.vector, Field("kills", 1, Grounding.STATE, "state")))
    monkeypatch.setattr(BlendModel, "spec_of", lambda network: longer)
    for folder in (None, STORED_MODEL):
        with pytest.raises(UserError, match="expects 'no more' where this code gives 'kills 1 state state'"):
            Model.load(folder)


def test_a_folder_stores_its_conditions_and_says_which_network_draws_each_level(tmp_path):
    Model.load(STORED_MODEL).save(tmp_path)
    manifest = json.loads((tmp_path / "model.json").read_text())
    assert manifest["conditions"]["denoiser"]["vector"][0] == "effects 12 state state"
    assert manifest["levels"] == dict.fromkeys(["history", "state", "geometry", "materials"], "denoiser")
    (tmp_path / "model.json").write_text(json.dumps(manifest | {"levels": {"state": "dreamer"}}))
    with pytest.raises(UserError, match="gives state to dreamer, which cannot draw that level"):
        Model.load(tmp_path)
