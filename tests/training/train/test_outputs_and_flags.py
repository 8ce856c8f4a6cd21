"""The commands that train and measure lose no result, mix no two runs, and drop no flag."""

import json
import shutil

import pytest
from typer.testing import CliRunner

from hybrid.cli import app
from hybrid.cli.eval_flags import SUITE_FLAGS
from logic.io.errors import UserError
from renderer.models.folder import Model
from training.evaluation import raters, runner
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig
from training.train import ablations, trainer
from training.train.experiment import Experiment
from training.train.objectives.denoiser import DenoiserObjective
from training.train.objectives.dreamer import DreamerStage

TINY = {"steps": 2, "dream_steps": 0, "batch": 2, "lanes": 1, "widths": [8], "depths": [1], "validate_every": 0}


def cli(*words):
    result = CliRunner().invoke(app, [*map(str, words)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def interrupt(*_):
    raise KeyboardInterrupt


@pytest.fixture(scope="module")
def trained(room, tmp_path_factory):
    """`model` was trained on `a`. `b` has the same name and size, and another first action."""
    folder = tmp_path_factory.mktemp("trained")
    shutil.copytree(room / "recordings", folder / "a")
    shutil.copytree(room / "other", folder / "b")
    (folder / "tiny.toml").write_text("\n".join(f"{key} = {value}" for key, value in TINY.items()))
    assert "Wrote" in cli("train", folder / "a", folder / "model", "--config", folder / "tiny.toml", "--dream-steps", 1)
    return folder


@pytest.fixture
def model(trained, tmp_path):
    return shutil.copytree(trained / "model", tmp_path / "model")


@pytest.fixture
def train(trained, model):
    return lambda name, *flags: cli("train", trained / name, model, "--config", trained / "tiny.toml", *flags)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (["b"], "trained on other recordings.*--force"),
        (["a", "--steps", 1], "2 steps, which is more than 1.*--force"),
        (["a", "--seed", 1], "seed = 0, not 1.*--force"),
        (["a", "--dream-steps", 0], "already holds.*--force"),
        (["a", "--validation", "b"], "validate_every is 0"),
        (["a", "--preset", "second-stage"], "--init"),
    ],
)
def test_another_run_is_refused_and_changes_nothing(train, model, line, cause):
    before = contents(model)
    with pytest.raises(UserError, match=cause):
        train(*line)
    assert contents(model) == before


def test_a_finished_run_says_so_and_can_be_trained_further(train, model):
    (model / "notes.txt").write_text("mine")
    before = contents(model)
    said = train("a", "--dream-steps", 1)
    assert "nothing was trained" in said and "Wrote" not in said and contents(model) == before
    assert "Wrote" in train("a", "--dream-steps", 1, "--steps", 3)
    assert Model.load(model, "cpu").training["denoiser"]["steps"] == 3


def test_a_run_that_found_no_texture_to_dream_of_is_finished_too(train, model, monkeypatch):
    monkeypatch.setattr("training.train.objectives.dreamer.learned_textures", lambda *_: [])
    with pytest.warns(UserWarning, match="no dreamer is trained"):
        assert "Wrote" in train("b", "--dream-steps", 1, "--force")
    before = contents(model)
    assert "nothing was trained" in train("b", "--dream-steps", 1) and contents(model) == before


def test_a_model_without_checkpoints_is_not_replaced(train, model):
    shutil.rmtree(model / "checkpoints")
    with pytest.raises(UserError, match="already holds.*--force"):
        train("a", "--dream-steps", 1)


def test_the_dreamers_checkpoint_knows_its_recordings(train, model):
    (model / "checkpoints/denoiser.checkpoint").unlink()
    with pytest.raises(UserError, match="dreamer.checkpoint: was trained on other recordings"):
        train("b", "--dream-steps", 1)


def test_a_forced_run_keeps_the_old_model_until_it_ends_and_then_no_part_of_it(train, model, monkeypatch):
    old = Model.load(model, "cpu").identity
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(DreamerStage, "objective", lambda *_: 1 / 0)
        train("b", "--force")
    assert Model.load(model, "cpu").identity == old
    with pytest.raises(UserError, match="already holds.*--force"):
        train("b")
    monkeypatch.setattr(DenoiserObjective, "forward", interrupt)  # its finished checkpoint must be used
    assert "Wrote" in train("b", "--force")
    assert Model.load(model, "cpu").identity != old and not (model / "dreamer").exists()
    assert len(list(model.glob("checkpoints/texels-*"))) == 1


def test_not_even_force_replaces_the_teacher(trained, model):
    with pytest.raises(UserError, match="model to learn from"):
        cli("distill", trained / "a", model, "--teacher", model, "--force")
    with pytest.raises(UserError, match="no effect on a student"):
        trainer.train(trained / "a", model / "student", dream_steps=5, teacher=trainer.Teacher())


def test_a_launchs_mixed_precision_is_obeyed_or_refused(train, monkeypatch):
    for asked, cause in (("bf16", "precision = float32, not bfloat16"), ("fp16", "fp16 is not supported")):
        monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", asked)
        with pytest.raises(UserError, match=cause):
            train("a")


def test_a_look_branch_and_an_add_on_are_not_replaced(room, trained, model, tmp_path):
    (model / "looks").mkdir()
    (model / "looks/config.json").write_text("{}")
    with pytest.raises(UserError, match="looks: already holds.*--force"):
        cli("train-looks", trained / "a", model)
    (tmp_path / "mine.learned").write_text("mine")
    with pytest.raises(UserError, match="already exists.*--force"):
        cli("learn", room / "room.wad", "--out", tmp_path / "mine.learned")


@pytest.fixture
def played(monkeypatch, tmp_path):
    """The episodes of `agent` and `endurance` that were played. Neither is really run."""
    episodes = []

    def play(config, name):
        episodes.append((name, config))
        scores = Scores(name)
        scores.add("table", "row", "measure", len(episodes))
        return scores

    monkeypatch.setattr("hybrid.home.user_data_path", lambda _: tmp_path / "data")
    monkeypatch.setattr(runner, "_RUNS", runner._RUNS | {"agent": play, "endurance": play})
    return episodes


def test_eval_without_a_folder_keeps_every_report_and_resumes_the_last(played, model, tmp_path):
    line = "eval", "agent", "--map", "MAP02", "--model", model, "--workers", 1
    cli(*line, "--steps", 2)
    cli(*line)
    cli(*line, "--resume", "--map", "MAP09")
    assert [name for name, _ in played] == ["MAP02", "MAP02", "MAP09"]
    reports = [json.loads(path.read_bytes())["about"] for path in tmp_path.glob("data/evaluation-*/report.json")]
    assert sorted((each["steps"], each["maps"]) for each in reports) == [(1, ["MAP02", "MAP09"]), (2, ["MAP02"])]


def test_eval_resumes_nothing_of_a_file_that_has_changed(played, model, tmp_path):
    (agent := tmp_path / "agent.safetensors").write_text("first")
    line = (
        "eval",
        "agent",
        "--map",
        "MAP02",
        "--model",
        model,
        "--workers",
        1,
        "--agent",
        agent,
        "--out",
        tmp_path / "r",
    )
    cli(*line)
    before = contents(tmp_path / "r")
    with pytest.raises(UserError, match="already holds.*--force"):
        cli(*line)
    agent.write_text("second")
    with pytest.raises(UserError, match="report of another.*--force"):
        cli(*line, "--resume")
    assert contents(tmp_path / "r") == before
    cli(*line, "--resume", "--force")
    assert len(played) == 2 and len(list(tmp_path.glob("r/episodes/*"))) == 1


def test_endurance_plays_every_setting_that_is_asked_for(played):
    cli("eval", "endurance", "--workers", 1, "--setting", "geometry,geometry+memory")
    assert [config.settings[0].name for _, config in played] == ["geometry", "geometry+memory"]


def test_answers_find_their_own_test_in_the_data_folder(played, tmp_path):
    for code, real in (("aaaaaa", "LL"), ("bbbbbb", "RR")):
        (folder := tmp_path / "data" / f"raters-{code}").mkdir(parents=True)
        (folder / raters.KEY).write_text(json.dumps({"code": code, "real": real, "seconds": [1.6, 1.6]}))
    (tmp_path / "answers.txt").write_text("BBBBBB-RR")
    scored = json.loads(cli("eval", "raters", "--answers", tmp_path / "answers.txt", "--json"))
    assert scored["clips"]["1.6 s"]["% right"] == 100


def test_ablate_mixes_no_models_of_other_recordings_or_steps(trained, tmp_path, monkeypatch):
    figures = dict.fromkeys(["materials", ablations.COPY_LAST, ablations.MOSAIC], {})
    monkeypatch.setattr(runner, "evaluate", lambda *_, **__: ({"tables": {ablations.CLOSED_LOOP: figures}}, {}))
    monkeypatch.setattr(trainer, "fit_texels", lambda _: Model.load(trained / "model", "cpu").embedding)

    def ablate(name, row, steps=0, **options):
        ablations.ablate(
            trained / name, tmp_path, Experiment(**TINY | {"steps": steps}), EvalConfig(), [row], **options
        )

    ablate("a", "default")
    ablate("a", "guided")
    with pytest.raises(UserError, match="trained on other recordings.*--force"):
        ablate("b", "regressor")
    with pytest.raises(UserError, match="steps = 0, not 1.*--force"):
        ablate("a", "regressor", 1)
    ablate("b", "default", overwrite=True)
    assert [path.parent.name for path in tmp_path.glob("*/model.json")] == ["default"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("eval quality --answers x", "--answers has no effect on quality. It is for raters"),
        ("eval --answers x", "--answers has no effect"),
        ("eval quality --rules x", "--rules has no effect on quality. It is for rules"),
        ("eval elsewhere --map MAP02", "--map has no effect"),
        ("eval Looks --setting history", "--setting has no effect"),
        ("eval rules levels --model x", "--model has no effect"),
        ("eval counters --features", "--features has no effect"),
        ("eval raters --setting history --setting state", "one --setting"),
        ("eval raters --setting history --world-model x.py:X", "one --setting"),
        ("eval raters --resume", "--resume has no effect"),
        ("eval raters --answers x --steps 1", "--steps has no effect with --answers"),
        ("eval raters quality", "no other suite"),
        ("bench --edits --tics 5", "--tics has no effect with --edits"),
        ("bench --browser --model x", "--model has no effect with --browser"),
        ("bench --loading --soak 1", "--loading has no effect with --soak"),
        ("bench --soak 0", "above 0"),
    ],
)
def test_a_flag_that_would_be_dropped_is_refused(line, cause):
    with pytest.raises(UserError, match=cause):
        cli(*line.split())


def test_every_suite_says_which_flags_it_obeys():
    assert tuple(SUITE_FLAGS) == runner.SUITES
