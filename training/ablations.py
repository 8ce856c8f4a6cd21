"""`ablate`: trains one model for each change to the recipe, all for as many steps, and scores them side by side."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from logic.world.files import make_folder
from renderer.conditions.grounding import Grounding
from renderer.model.guidance import Guidance
from training.columns import in_columns
from training.evaluation import features, runner
from training.evaluation.baselines import COPY_LAST, MOSAIC
from training.evaluation.settings import Rig, Setting
from training.evaluation.suites.quality import CLOSED_LOOP
from training.fit.experiment import PRESETS, Experiment
from training.fit.trainer import Teacher, open_for_training, train, train_embedding
from training.held_out import HELD_OUT_MAPS

_LEVELS = (Grounding.HISTORY, Grounding.GEOMETRY, Grounding.MATERIALS)
_MEASURES = {"psnr": ".2f", "feature distance": ".3f", "flicker": ".2f"}
_DISTILLED = "distilled"

Table = dict[str, dict[str, dict[str, float]]]  # row, level, measure: its mean


@dataclass(frozen=True)
class _Row:
    model: str  # a preset, or the student
    steps: int = 1
    guidance: Guidance = Guidance()


ROWS = {
    **{name: _Row(name) for name in PRESETS if name not in ("large", "fine-tune", "second-stage")},
    "guided-actions": _Row("guided", guidance=Guidance(actions=1.5)),
    "guided-state": _Row("guided", guidance=Guidance(state=1.5)),
    **{f"steps-{steps}": _Row("default", steps) for steps in (2, 4, 8)},
    _DISTILLED: _Row(_DISTILLED),
}


def ablate(
    recordings: Path,
    out: Path,
    base: Experiment,
    rig: Rig,
    rows: Sequence[str] = (),
    maps: Sequence[str] = (),
    workers: int | None = None,
) -> Table:
    """Run again, it goes on from the checkpoints and the scored episodes in `out`."""
    rows, maps = runner.choose(rows, list(ROWS), "row"), runner.choose(maps, HELD_OUT_MAPS, "held-out map")
    if rig.features:
        features.load_network()  # before hours of training, not after
    base, texels = base.changed(dream_steps=0), out / "texels"
    episodes = open_for_training(recordings)
    if not base.init:
        train_embedding(episodes, make_folder(texels))

    def fit(name: str, experiment: Experiment, teacher: Teacher | None = None) -> None:
        shutil.copytree(make_folder(texels), out / name / "checkpoints", dirs_exist_ok=True)  # the same for all
        train(recordings, out / name, device=rig.device, experiment=experiment, teacher=teacher)

    for name in dict.fromkeys(ROWS[row].model for row in rows):
        if name == _DISTILLED:  # teacher and student share one budget
            fit("teacher", base.changed(steps=base.steps // 2))
            fit(name, base.changed(steps=base.steps - base.steps // 2, init=None), Teacher(str(out / "teacher")))
        else:
            fit(name, base.changed(**PRESETS[name]))

    table: Table = {}
    for name in rows:
        row = ROWS[name]
        settings = tuple(map(Setting, _LEVELS[:1] if row.model == "history-only" else _LEVELS))
        own = replace(rig, model=out / row.model, steps=row.steps, guidance=row.guidance, settings=settings)
        report, _ = runner.evaluate(own, ["quality"], maps, workers, out / "episodes", resume=True)
        figures = report["tables"][CLOSED_LOOP]
        table[name] = {each.name: _means(figures[each.name]) for each in settings}
    return table | {name: {"none": _means(figures[name])} for name in (COPY_LAST, MOSAIC)}


def as_text(table: Table) -> str:
    lines = [
        [row, level, *(format(means[name], form) if name in means else "-" for name, form in _MEASURES.items())]
        for level in (*(each.label for each in _LEVELS), "none")
        for row, levels in table.items()
        if (means := levels.get(level))
    ]
    return in_columns([["closed loop", "grounding", *_MEASURES], *lines])


def _means(figures: dict[str, dict[str, Any]]) -> dict[str, float]:
    return {name: figures[name]["mean"] for name in _MEASURES if name in figures}
