"""Which flags each suite of `eval` obeys. Any other flag that is typed is refused."""

from collections.abc import Sequence

from typer import Context

from hybrid.cli.options import given_flags, refuse_flags, split_names
from logic.io.errors import UserError

RATERS = "raters"
_EVERY_SUITE = {"suites", "share", "out", "resume", "force", "workers", "as_json", "quick"}
_DRAWING = {"model", "steps", "device", "guidance"}
_COMPARING = _DRAWING | {"maps", "settings", "world_model", "hide"}
_MEASURING = {"features", "metrics", "rollouts"}
QUICK_SUITES, QUICK_SHARE = ("quality", "counters", "control"), 0.1
SUITE_FLAGS: dict[str, set[str]] = {
    "quality": _COMPARING | _MEASURING,
    "counters": _COMPARING,
    "drift": _COMPARING - {"maps"} | _MEASURING,
    "scenarios": _COMPARING - {"maps"},
    "revisit": _COMPARING,
    "endurance": _COMPARING - {"maps"},
    "stress": _COMPARING,
    "objects": _COMPARING,
    "control": _COMPARING,
    "dreams": {"model", "device", "features"},
    "elsewhere": _DRAWING | {"wad", "iwad"},
    "learning": _DRAWING,
    "rules": {"rules"},
    "mods": {"model", "device"},
    "agent": _DRAWING | {"maps", "agent"},
    "agreement": _DRAWING,
    "looks": _DRAWING | {"maps"},
    "levels": set(),
    "instructions": {"maps"},
    "prompts": {"model", "device"},
    "files": set(),
}


def check_eval_flags(context: Context, suites: Sequence[str]) -> None:
    """`suites` are in lower case. An empty list means all suites."""
    given = given_flags(context)
    if context.params["features"] is False:  # every suite obeys that
        given.pop("features", None)
    if context.params["quick"]:
        refuse_flags(context, ["share"], "cannot go with --quick, which sets it")
    if RATERS in suites:
        if len(suites) > 1:
            raise UserError(f"{RATERS} is a test for people, and is run with no other suite.")
        if "answers" in given:
            refuse_flags(
                context, _without(given, {"suites", "answers", "out", "as_json"}), "has no effect with --answers"
            )
        else:
            obeyed = _COMPARING | {"suites", "share", "quick", "out", "force"}
            refuse_flags(context, _without(given, obeyed), "has no effect on writing a test for raters")
            settings = {name.lower() for name in split_names(context.params["settings"])}
            if len(settings) + len(context.params["world_model"] or ()) > 1:
                raise UserError("Raters compare ViZDoom with one model. Give one --setting or one --world-model.")
        return
    if unknown := [suite for suite in suites if suite not in SUITE_FLAGS]:
        raise UserError(f"There is no suite {unknown[0]!r}. Choose from: {', '.join(SUITE_FLAGS)}, or {RATERS}.")
    for name in _without(given, _EVERY_SUITE.union(*(SUITE_FLAGS[suite] for suite in suites or SUITE_FLAGS))):
        users = [suite for suite, flags in SUITE_FLAGS.items() if name in flags] or [RATERS]
        refuse_flags(
            context, [name], f"has no effect on {', '.join(suites) or 'the suites'}. It is for {', '.join(users)}"
        )


def _without(given: dict[str, str], obeyed: set[str]) -> list[str]:
    return [name for name in given if name not in obeyed]
