import json
import tomllib
from pathlib import Path

import torch

from logic.language.looks import PHRASES
from renderer.looks.branch import LookBranch
from renderer.models.folder import Model
from training.train.looks.trainer import train_looks


def test_the_branch_learns_and_the_base_is_left_alone(room, tmp_path):
    (base := Model.load(device="cpu")).save(tmp_path)
    train_looks(room / "recordings", tmp_path, tmp_path, steps=4, moments=2, seed=0, device="cpu")
    assert LookBranch.of_model(tmp_path, torch.device("cpu")).layers[-1].abs().sum() > 0
    assert Model.load(tmp_path, "cpu").identity == base.identity
    assert str(tmp_path) not in json.dumps(json.loads((tmp_path / "looks/config.json").read_bytes()))


def test_no_caption_of_the_evaluation_is_trained_on():
    captions = tomllib.loads((Path(__file__).parents[3] / "training/evaluation/cases/captions.toml").read_text())
    said = {caption for own in captions.values() for caption in own}
    assert said and said.isdisjoint(phrase for own in PHRASES.values() for phrase in own)
