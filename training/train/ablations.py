"""`ablate`: trains one model for each change to the recipe, all for as many steps, and scores them side by side."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from logic.io.errors import UserError
from logic.io.files import make_folder, replacing
from logic.io.outputs import check_output_folder, remove_outputs
from renderer.conditions.grounding import Grounding
from renderer.models.guidance import Guidance
from training.evaluation import features, runner
from training.evaluation.baselines import COPY_LAST, MOSAIC
from training.evaluation.columns import in_columns
from training.evaluation.folder import EPISODES
from training.evaluation.settings import EvalConfig, Setting
from training.evaluation.suites.quality import CLOSED_LOOP
from training.held_out import HELD_OUT_MAPS
from training.train.checkpoint import START_AFRESH, Recipe, difference
from training.train.experiment import PRESETS, Experiment
from training.train.trainer import Teacher, digest_recordings, open_for_training, train, train_embedding

_SETTING = Setting(Grounding.MATERIALS)
_MEASURES = {"psnr": ".2f", "feature distance": ".3f", "flicker": ".2f"}
_DISTILLED, _TEACHER, _TEXELS, _RECIPE = "distilled", "teacher", "texels", "ablation.json"

Table = dict[str, dict[str, dict[str, float]]]  # row, level, measure: its mean


@dataclass(frozen=True)
class _Row:
    """A row of the table: a model, and how it is sampled."""

    model: str  # a preset, or the student
    steps: int = 1
    guidance: Guidance = Guidance()


ROWS = {
    **{
        name: _Row(name)
        for name, changes in PRESETS.items()
        if not changes.keys() & {"size", "steps", "stages", "levels"}
    },
    "guided-actions": _Row("guided", guidance=Guidance(actions=1.5)),
    "guided-state": _Row("guided", guidance=Guidance(state=1.5)),
    **{f"steps-{steps}": _Row("default", steps) for steps in (2, 4, 8)},
    _DISTILLED: _Row(_DISTILLED),
}
_MODELS = (_TEACHER, *dict.fromkeys(row.model for row in ROWS.values()))


def ablate(
    recordings: Path,
    out: Path,
    base: Experiment,
    config: EvalConfig,
    rows: Sequence[str] = (),
    maps: Sequence[str] = (),
    workers: int | None = None,
    overwrite: bool = False,
) -> Table:
    """Run again with the same recordings and settings, it resumes from the checkpoints and scored episodes in `out`."""
    if base.asks_for("dream_steps"):
        raise UserError("dream_steps has no effect on ablations, which train no dreamer.")
    if "denoiser" not in base.stages or base.asks_for("levels"):
        raise UserError(
            "Ablations compare denoisers at materials, so stages must include denoiser, and levels is not set."
        )
    rows, maps = runner.choose(rows, list(ROWS), "row"), runner.choose(maps, HELD_OUT_MAPS, "held-out map")
    if config.features:
        features.load_network()  # before hours of training, not after
    out, base = out.expanduser(), base.changed(dream_steps=0)
    episodes, texels = open_for_training(recordings), out / _TEXELS
    # The steps count here, though not in `train`: a row that was trained on would have had another schedule.
    recipe = base.recipe | {"steps": base.steps, "recordings": digest_recordings(episodes)}
    _claim_folder(out, recipe, [*(each.path for each in episodes), base.init], overwrite)
    if not base.init:
        train_embedding(episodes, make_folder(texels))

    def fit(name: str, experiment: Experiment, teacher: Teacher | None = None) -> None:
        shutil.copytree(make_folder(texels), out / name / "checkpoints", dirs_exist_ok=True)  # the same for all
        train(recordings, out / name, device=config.device, experiment=experiment, teacher=teacher, overwrite=overwrite)

    for name in dict.fromkeys(ROWS[row].model for row in rows):
        if name == _DISTILLED:  # teacher and student share one budget
            fit(_TEACHER, base.changed(steps=base.steps // 2))
            fit(name, base.changed(steps=base.steps - base.steps // 2, init=None), Teacher(str(out / _TEACHER)))
        else:
            fit(name, base.changed(**PRESETS[name]))

    if overwrite:  # the models of an earlier run that no row has replaced
        remove_outputs(out / name for name in _MODELS if not (out / name / "checkpoints").exists())

    table: Table = {}
    for name in rows:
        row = ROWS[name]
        own = replace(config, model=out / row.model, steps=row.steps, guidance=row.guidance, settings=(_SETTING,))
        report, _ = runner.evaluate(own, ["quality"], maps, workers, out / EPISODES, resume=True)
        figures = report["tables"][CLOSED_LOOP]
        table[name] = {_SETTING.name: _means(figures[_SETTING.name])}
    return table | {name: {"none": _means(figures[name])} for name in (COPY_LAST, MOSAIC)}


def as_text(table: Table) -> str:
    lines = [
        [row, level, *(format(means[name], form) if name in means else "-" for name, form in _MEASURES.items())]
        for level in (_SETTING.name, "none")
        for row, levels in table.items()
        if (means := levels.get(level))
    ]
    return in_columns([["closed loop", "grounding", *_MEASURES], *lines])


def _claim_folder(out: Path, recipe: Recipe, inputs: list[str | Path | None], overwrite: bool) -> None:
    """Writes the rows' shared recipe into `out`. Another run's models stay whole until the new ones are ready."""
    try:
        how = difference(json.loads((out / _RECIPE).read_bytes()), recipe)
        is_own = how is None
    except (OSError, ValueError):
        how, is_own = None, False
    if how and not overwrite:
        raise UserError(f"{out}: its models were trained {how}. {START_AFRESH}")
    check_output_folder(out, overwrite or is_own, inputs, [_RECIPE, _TEXELS, EPISODES, *_MODELS])
    if not is_own:
        remove_outputs([out / _TEXELS, out / EPISODES, *(out / name / "checkpoints" for name in _MODELS)])
        with replacing(make_folder(out) / _RECIPE) as temporary:
            temporary.write_text(json.dumps(recipe, indent=1), encoding="utf-8")


def _means(figures: dict[str, dict[str, Any]]) -> dict[str, float]:
    return {name: figures[name]["mean"] for name in _MEASURES if name in figures}
