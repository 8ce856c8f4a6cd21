"""The table of commands that a key, a browser's message or a line of the console can run on a session.

To add one, write a function here under `@command`. A key runs the command that has the name of its binding in
window/settings.py, and a browser may run those that `Command` in server/protocol.py lists.
"""

import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from hybrid.home import new_in_data_folder
from hybrid.prompts.answers import describe
from hybrid.prompts.matcher import load_language_model
from hybrid.session.demos import DemoRecorder
from hybrid.session.explanations import EXPLANATIONS
from hybrid.session.jobs import report
from hybrid.session.keeping import keep_prompts
from hybrid.session.kernels import load_kernels
from hybrid.session.session import Session
from hybrid.session.side_by_side import SideBySide, level_beside
from logic.io.errors import UserError
from logic.io.limits import check_seed
from logic.world.action import Action
from logic.world.decor import CAMERAS
from renderer.conditions.grounding import Grounding
from renderer.looks.stylist import Stylist

CONSOLE_HELP = (
    'Ask for a change: "put three imps behind me", "fog", "green marble walls". /undo takes it back.',
    '/do sends the agent: "/do pick up the shotgun, then find the exit". Move to take over.',
    'An edit works too: { set = "player.armor", to = 50 }. /keep writes your changes into the rules file.',
)
_CONSOLE_COMMANDS = ("undo", "do", "keep")  # those that can be typed after a slash
_ZOOM_STEP = 1.4

_LATENT_LEVELS = ("history", "state")


@dataclass(frozen=True)
class Errand:
    """A command that is slow the first time. `finish` does all of it, and is quick once `prepare` has run."""

    title: str
    prepare: Callable[[], object]  # another thread runs it while play goes on, so it changes nothing in the game
    finish: Callable[[], list[str] | None]


Handler = Callable[[Session, str], Errand | list[str] | None]  # takes the command's text; lines are for the player


@dataclass(frozen=True)
class Command:
    """An entry of the table."""

    handler: Handler
    outdates_frame: bool  # so it is drawn again, since play may be paused


COMMANDS: dict[str, Command] = {}


def command(name: str, outdates_frame: bool = False) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        COMMANDS[name] = Command(handler, outdates_frame)
        return handler

    return register


def begin_command(session: Session, name: str, text: str = "") -> Errand | list[str] | None:
    """A command that cannot be run raises `UserError`."""
    session.end_rewind()
    return COMMANDS[name].handler(session, text)


def run_command(session: Session, name: str, text: str = "") -> list[str]:
    """Runs it to its end, however long that takes, and returns the lines to show to the player."""
    outcome = begin_command(session, name, text)
    return (outcome.finish() if isinstance(outcome, Errand) else outcome) or []


def _warming_up(session: Session, *features: str, **changes: Any) -> Callable[[], None]:
    """What prepares the game's picture for a change of `grounding`, `dream` or `camera`."""
    game, stream = session.game, session.game.stream
    wanted: dict[str, Any] = {"grounding": game.grounding, "dream": game.dream, "camera": game.camera} | changes
    state = replace(game.state, decor=replace(game.state.decor, camera=wanted["camera"]))

    def warm_up() -> None:
        level = Grounding.named(wanted["grounding"]).label
        for feature in (*features, *["state"] * (level in _LATENT_LEVELS), *["geometry"] * (level == "geometry")):
            load_kernels(feature)
        stream.warm_up(state, level, wanted["dream"])

    return warm_up


def _random_dream_seed() -> int:
    """The seed is short enough to pass on to a friend."""
    return secrets.randbelow(100_000)


@command("prompt")
def _console_line(session: Session, line: str) -> Errand | list[str]:
    """A mistake in the line is part of the answer, and raises nothing."""
    word, _, rest = line.strip().partition(" ")
    word = "/undo" if line.strip().lower() == "undo" else word.lower()
    is_command = word.startswith("/") and word[1:] in _CONSOLE_COMMANDS
    if not is_command and (word.startswith("/") or line.strip().lower() in ("", "help", "?")):
        return list(CONSOLE_HELP)

    def finish() -> list[str]:
        running = session.game.engine
        try:
            answer = run_command(session, word[1:], rest) if is_command else describe(session.game.prompt(line))
        except UserError as error:
            return [str(error)]
        session.game.redraw()
        is_handed_over = not is_command and session.game.engine is not running
        return answer + ["The native engine has taken this world over from ViZDoom."] * is_handed_over

    prepare = partial(_prepare_for_prompts, session.game.stream.stylist)
    if word == "/do":
        return Errand("Planning", partial(load_kernels, "agent"), finish)
    return session.hold("Undoing", finish) if is_command else Errand("Reading", prepare, finish)


def _prepare_for_prompts(stylist: Stylist) -> None:
    for feature in ("look", "dream"):
        load_kernels(feature)
    report("Loading the language model")
    with suppress(UserError):  # an edit that is spelled out needs none, and any other prompt will say so itself
        load_language_model()
        stylist.strengths("thick fog everywhere")  # any caption loads all that captions need


@command("undo", outdates_frame=True)
def _undo(session: Session, text: str) -> list[str]:
    if text:
        return list(CONSOLE_HELP)
    session.game.undo()
    session.stop_agent()
    return ["Undone"]


@command("keep")
def _keep(session: Session, _: str) -> list[str]:
    if not session.is_the_owners:
        raise UserError("Only the window can write into the rules.")
    had_file, path = session.game.rules and session.game.rules.path, keep_prompts(session.game)
    return [f"Kept in {path}" + ("" if had_file else ". Play with it by giving --rules that file.")]


@command("do")
def _send_agent(session: Session, instruction: str) -> list[str]:
    session.start_agent(instruction)
    return ["The agent sets off"]


@command("map", outdates_frame=True)
def _start_map(session: Session, name: str) -> None:
    session.restart(name)


@command("skill", outdates_frame=True)
def _set_skill(session: Session, number: str) -> None:
    session.restart(skill=int(number) if number.isdecimal() else 0)


@command("engine", outdates_frame=True)
def _set_engine(session: Session, name: str) -> None:
    if session.game.files.rules:
        raise UserError("This game's rules need the native engine.")
    session.restart(engine=name)


@command("restart", outdates_frame=True)
def _restart(session: Session, _: str) -> None:
    session.restart()


@command("next", outdates_frame=True)
def _next_level(session: Session, _: str) -> None:
    session.go_on()


@command("save")
def _save(session: Session, slot: str) -> list[str]:
    session.save(slot)
    return ["Saved"]


@command("load", outdates_frame=True)
def _load(session: Session, slot: str) -> list[str]:
    session.load(session.slots.path(slot))
    return ["Loaded"]


@command("camera", outdates_frame=True)
def _set_camera(session: Session, name: str) -> Errand:
    """With no name, it moves on to the next camera and says which that is."""
    game = session.game
    wanted = name or CAMERAS[(CAMERAS.index(game.camera) + 1) % len(CAMERAS)]

    def finish() -> list[str]:
        game.camera = wanted
        return [] if name else [f"Camera: {game.camera}, {EXPLANATIONS[game.camera]}"]

    return Errand("Moving the camera", _warming_up(session, "camera", camera=wanted), finish)


@command("grounding")
def _set_grounding(session: Session, name: str) -> Errand:
    """With no name, it moves to the level below and says which that is."""
    game, levels = session.game, session.game.stream.levels
    wanted = name or levels[levels.index(game.grounding) - 1]

    def finish() -> list[str]:
        game.grounding = wanted
        game.redraw()
        session.draw(Action())  # a first frame is given more than its level, and would show no change
        return [] if name else [f"Grounding: {game.grounding}. Here {EXPLANATIONS[game.grounding]}."]

    return Errand("Changing the model", _warming_up(session, grounding=wanted), finish)


@command("compare")
def _toggle_side_by_side(session: Session, level: str) -> Errand | None:
    """With a level, it is turned on, and the game goes to that level."""
    game = session.game
    if session.side_by_side and not level:
        session.side_by_side = None
        return None
    steps = [_warming_up(session, grounding=each) for each in (level or game.grounding, level_beside(game))]

    def finish() -> None:
        game.grounding = level or game.grounding
        game.redraw()
        session.side_by_side = SideBySide(game)

    return Errand("Starting a second model", lambda: [step() for step in steps], finish)


@command("dream", outdates_frame=True)
def _set_dream(session: Session, text: str) -> Errand:
    """A number asks for that dream, any other text for a new one, and none for the learned art."""
    is_seed = text.isdecimal() and len(text) <= len(str(2**32))
    seed = check_seed(int(text), "dream") if is_seed else _random_dream_seed() if text else None

    def finish() -> list[str]:
        session.game.dream = seed
        return ["The learned art" if seed is None else f"Dream {seed}"]

    return Errand("Dreaming", _warming_up(session, *["dream"] * bool(text), dream=seed), finish)


@command("new_dream", outdates_frame=True)
def _new_dream(session: Session, _: str) -> Errand | list[str] | None:
    return _set_dream(session, "new")


@command("learned_art", outdates_frame=True)
def _learned_art(session: Session, _: str) -> Errand | list[str] | None:
    return _set_dream(session, "")


@command("automap")
def _toggle_automap(session: Session, _: str) -> None:
    session.shows_map = not session.shows_map


@command("zoom_in")
def _zoom_in(session: Session, _: str) -> None:
    session.automap.zoom(_ZOOM_STEP)


@command("zoom_out")
def _zoom_out(session: Session, _: str) -> None:
    session.automap.zoom(1 / _ZOOM_STEP)


@command("demo")
def _toggle_demo(session: Session, _: str) -> list[str]:
    if not session.demo:
        session.demo = DemoRecorder(session.game, new_in_data_folder("demo", ".demo"))
        return ["Recording a demo. The same key ends it."]
    session.demo.write()  # if that fails, the recording goes on and nothing is lost
    demo, session.demo = session.demo, None
    return [f"Wrote {demo.path}"]
