"""The folder that `eval` writes: a report, and the episodes that it was made from."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from logic.io.errors import UserError
from logic.io.outputs import check_output_folder, remove_outputs
from training.evaluation import runner
from training.evaluation.report import FIGURES, PAGE, write_report
from training.evaluation.rollout_files import folder_name
from training.evaluation.settings import EvalConfig

EPISODES = "episodes"


def evaluate_into(
    out: Path,
    config: EvalConfig,
    suites: Sequence[str] = (),
    maps: Sequence[str] = (),
    workers: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Writes the report and returns it. With `resume`, it may replace a report that the new one wholly contains."""
    inputs, parts = (
        (config.wad, config.iwad, config.agent, config.rules.path if config.rules else None),
        (FIGURES, PAGE, EPISODES),
    )
    earlier = set((out / EPISODES).glob("[!.]*.json"))
    keeps = [] if any((out / EPISODES).glob("[!.]*")) else [EPISODES]  # a run that finished no episode leaves it empty
    check_output_folder(out, overwrite or (resume and bool(earlier)), inputs, parts, keeps)
    plan = runner.plan(config, suites, maps, out / EPISODES, resume)
    if config.rollouts:
        if out.resolve().is_relative_to(config.rollouts.resolve()) or config.rollouts.resolve().is_relative_to(
            out.resolve()
        ):
            raise UserError(f"{config.rollouts}: the rollouts need a folder of their own, apart from the report's.")
        check_output_folder(config.rollouts, overwrite, inputs, [folder_name(job.episode) for job in plan.jobs])
    others = earlier - {job.path for job in plan.jobs}
    if others and not overwrite and any((out / name).exists() for name in (FIGURES, PAGE)):
        raise UserError(
            f"{out}: holds a report of another model, or of other suites, maps, settings or code. "
            "Choose another folder, or replace it with --force (overwrite=True in Python)."
        )
    report, clips = runner.run(plan, workers)
    write_report(out, report, clips)
    remove_outputs(others if overwrite else ())
    return report
