"""The targets, each checked against a summary. One whose suite or setting was not run is left out."""

import contextlib
import operator
from collections.abc import Callable
from typing import Any

from training.evaluation.baselines import APPEARANCE, COPY_LAST, MOSAIC, WAD_GUIDE
from training.evaluation.scores import Summary
from training.evaluation.settings import DEFAULT, DREAMED, SETTINGS
from training.evaluation.suites import agent, agreement, files, instructions, levels, looks, prompts, rules
from training.evaluation.suites.control import CONTROL
from training.evaluation.suites.counters import COUNTERS
from training.evaluation.suites.dreams import DREAMS
from training.evaluation.suites.elsewhere import ELSEWHERE
from training.evaluation.suites.endurance import ENDURANCE
from training.evaluation.suites.learning import AFTER, LEARNING
from training.evaluation.suites.objects import OBJECTS
from training.evaluation.suites.quality import CLOSED_LOOP, DENOISING, EFFECTS, FORCED
from training.evaluation.suites.revisit import REAL, SAME_POSE
from training.evaluation.suites.stress import STRESS

_TESTS = {">=": operator.ge, ">": operator.gt, "<=": operator.le}


def check_targets(summary: Summary) -> list[dict[str, Any]]:
    checks, ours = [], DEFAULT.name

    def mean(table: str, row: str, measure: str) -> float:
        return summary[table][row][measure]["mean"]

    def lead(table: str, row: str, other: str, measure: str = "psnr") -> float:
        return mean(table, row, measure) - mean(table, other, measure)

    def check(what: str, test: str, bound: float, figure: Callable[..., float], *arguments: str) -> None:
        with contextlib.suppress(KeyError):
            value = figure(*arguments)
            checks.append(
                {"what": what, "figure": value, "target": f"{test} {bound}", "met": _TESTS[test](value, bound)}
            )

    def by_map(row: str) -> dict[str, float]:
        return summary[CLOSED_LOOP][row]["psnr"]["episodes"]

    def worst_lead(other: str) -> float:
        return min(figure - by_map(other)[name] for name, figure in by_map(ours).items())

    def change(table: str, row: str, measure: str, base: str) -> float:
        return mean(table, row, measure) - mean(table, row, base)

    check("quality: closed loop on the worst map, dB", ">=", 30, lambda: min(by_map(ours).values()))
    check("quality: over the guide with the WAD's textures, on the worst map, dB", ">=", -1, worst_lead, WAD_GUIDE)
    check("quality: over the appearance image, dB", ">", 0, lead, CLOSED_LOOP, ours, APPEARANCE)
    for frames, bound in (("flash or power-up", 3), ("the rest", -0.1)):
        what = f"quality: over the appearance image, {frames}, dB"
        check(what, ">=", bound, lead, EFFECTS, ours, APPEARANCE, f"psnr, {frames}")
    for other in ("noisy input", "one step from pure noise"):
        check(f"quality: denoising, over {other}, dB", ">", 0, lead, DENOISING, "its output", other)
    check("quality: teacher-forced geometry over copy-last, dB", ">=", 5, lead, FORCED, "geometry", COPY_LAST)

    for row in (setting.name for setting in SETTINGS if setting.repair):
        check(f"counters: frames with all right at {row}, %", ">=", 100, mean, COUNTERS, row, "% all right")

    for other, test, bound in ((MOSAIC, ">", 0), ("geometry", ">=", 5)):
        what = f"revisit: geometry+memory after 120 s, over {other}, dB"
        check(what, test, bound, lead, REAL, "geometry+memory", other, "psnr, 120 s")
    for measure, bound in (("psnr", 35), ("edge energy", 0.7)):
        what = f"revisit: a dreamed level after 120 s, {measure}"
        check(what, ">=", bound, mean, SAME_POSE, DREAMED.name, f"{measure}, 120 s")

    check("objects: right on return, %", ">=", 99, mean, OBJECTS, ours, "% right")
    check("control: nearest its own outcome, %", ">=", 100, mean, CONTROL, ours, "% nearest its own outcome")
    for measure in summary.get(STRESS, {}).get(ours, {}):
        what = f"stress: {measure.removeprefix('psnr, ')}, over the guide with the WAD's textures, dB"
        check(what, ">=", -1, lead, STRESS, ours, WAD_GUIDE, measure)

    what = "endurance: the last minute over a fresh start, dB"
    check(what, ">=", -0.5, change, ENDURANCE, ours, "psnr, last minute", "psnr, fresh start")
    what = "endurance: memory gained from minute 1 to 9, MB"
    check(what, "<=", 32, change, ENDURANCE, ours, "MB after minute 9", "MB after minute 1")

    def seam() -> float:
        return mean(DREAMS, "dreamed", "step across the edge") / mean(DREAMS, "dreamed", "step across grid lines")

    check("dreams: the step across a tile's edge, over that across its grid lines", "<=", 1.15, seam)
    check("dreams: tiles that differ by seed, %", ">=", 100, mean, DREAMS, "dreamed", "% that differ by seed")
    for other in ("flat colour", "coloured noise"):
        what = f"dreams: nearer to real tiles than {other}, in feature distance"
        check(what, ">", 0, lead, DREAMS, other, "dreamed", "feature distance to the nearest real tile")

    what = "elsewhere: closed loop over that on the held-out maps, dB"
    check(what, ">=", -2, lambda: mean(ELSEWHERE, ours, "psnr") - mean(CLOSED_LOOP, ours, "psnr"))
    for measure, test, bound in (
        *(("psnr, new textures", ">=", 28), ("psnr, new sprite", ">=", 28)),
        *(("seconds to learn", "<=", 180), ("% of old art's frames unchanged", ">=", 100)),
    ):
        check(f"learning: {measure}", test, bound, mean, LEARNING, AFTER, measure)

    def times(row: str, other: str, measure: str) -> float:
        return mean(agent.AGENT, row, measure) / max(mean(agent.AGENT, other, measure), 1e-9)

    check("agent: ground covered, times random play's", ">=", 2, times, agent.ON_REAL, agent.RANDOM, "ground")
    check("agent: kills over random play", ">", 0, lead, agent.AGENT, agent.ON_REAL, agent.RANDOM, "kills")
    what = "agent: score on neural frames, times that on ViZDoom's"
    check(what, ">=", 0.9, times, agent.ON_NEURAL, agent.ON_REAL, "score")

    table, moderngl = agreement.AGREEMENT, agreement.MODERNGL
    check("agreement: % of pixels with numba's material", ">=", 98, mean, table, moderngl, "% the same material")
    check("agreement: dB between the rasterisers", "<=", 0.5, lambda: abs(lead(table, moderngl, agreement.NUMBA)))
    check("agreement: CUDA against the CPU", ">=", 45, mean, table, agreement.ON_CUDA, "psnr against numba on the CPU")

    check("prompts: right, %", ">=", 90, mean, prompts.PROMPTS, prompts.ALL, "% right")
    what = "prompts: impossible ones that change the state, %"
    check(what, "<=", 0, mean, prompts.PROMPTS, prompts.IMPOSSIBLE, "% that change the state")
    for name in looks.CAPTIONS:
        check(f"looks: {name}, dB", ">=", 26, mean, looks.TABLE, name, looks.CAPTIONED)
        check(f"looks: {name} over no branch, dB", ">=", 4, change, looks.TABLE, name, looks.CAPTIONED, looks.PLAIN)
    for measure, bound in ((levels.CHECKED, 100), (levels.LOADED, 100), (levels.FINISHED, 90)):
        check(f"levels: {measure}", ">=", bound, mean, levels.LEVELS, levels.ALL, measure)
    for measure in (instructions.CALM, instructions.HOSTILE):
        check(f"instructions: {measure}", ">=", 85, mean, instructions.INSTRUCTIONS, instructions.ALL, measure)

    def worst(table: str, measure: str, test: str) -> float:
        return (max if test == "<=" else min)(row[measure]["mean"] for row in summary[table].values())

    for table, measure, test, bound in (
        (files.FILES, files.FAULTS, "<=", 0),
        (rules.MOVING, "units apart", "<=", 2),
        *((table, "tics apart", "<=", 1) for table in rules.TIMED),
        *((table, "% apart", "<=", 10) for table in (rules.TAKEN, rules.SHOTS)),
        (rules.EXITS, "exited", ">=", 1),
        (rules.RANDOM, "things that left the map", "<=", 0),
    ):
        check(f"{table}, {measure} at worst", test, bound, worst, table, measure, test)
    for name, bound in (("MAP01", 2000), ("MAP12", 500)):
        check(f"rules: tics a second on {name}", ">=", bound, mean, rules.SPEED, name, "tics a second")
    return checks
