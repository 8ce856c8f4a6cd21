"""Plays scripts in both engines, and measures how far apart the two come out."""

import math
from collections.abc import Iterator, Sequence

from logic.rules.loader import RulesFile
from training.evaluation.rules.drivers import EngineDriver, Reading, open_drivers
from training.evaluation.rules.scripts import POSITION, Script

Trace = list[Reading]
_ROUNDING = 0.01  # ViZDoom's numbers are fixed-point


def traces(scripts: Sequence[Script], rules: RulesFile | None = None) -> Iterator[tuple[Script, Trace, Trace]]:
    """Each script, with what ViZDoom and the native engine made of it."""
    with open_drivers([script.arena for script in scripts], rules) as (vizdoom, native):
        for arena, script in enumerate(scripts):
            yield script, play_script(vizdoom, arena, script), play_script(native, arena, script)


def units_apart(theirs: Trace, ours: Trace) -> float:
    """The greatest distance between the two players at any tic."""
    return max(
        math.dist(*([each[axis] for axis in POSITION] for each in pair)) for pair in zip(theirs, ours, strict=True)
    )


def changes(trace: Trace, name: str) -> list[tuple[int, float]]:
    """The tics at which a figure takes a new value, and the value."""
    found: list[tuple[int, float]] = []
    for tic, reading in enumerate(trace):
        if name in reading and (not found or abs(reading[name] - found[-1][1]) > _ROUNDING):
            found.append((tic, reading[name]))
    return found


def tics_apart(theirs: Trace, ours: Trace, watched: Sequence[str]) -> int | None:
    """The most by which a change comes sooner or later. None if the figures do not take the same values."""
    worst = 0
    for name in (*watched, "died", "exited"):
        shorter, longer = sorted((changes(theirs, name), changes(ours, name)), key=len)
        if any(abs(one[1] - other[1]) > _ROUNDING for one, other in zip(shorter, longer, strict=False)):
            return None
        # A change that only one engine made is at least as late in the other as the script's end.
        late = [len(theirs) - tic for tic, _ in longer[len(shorter) :]]
        worst = max(worst, *late, *(abs(one[0] - other[0]) for one, other in zip(shorter, longer, strict=False)), 0)
    return worst


def play_script(engine: EngineDriver, arena: int, script: Script) -> Trace:
    engine.begin(arena, 0, script.start)
    trace = []
    for action in script.actions:
        engine.play(action)
        trace.append(engine.read())
    return trace
