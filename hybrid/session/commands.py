"""The table of commands that a key, a browser's message or a line of the console can run on a session.

To add one, write a function here under `@command`. A key runs the command that has the name of its binding in
window/settings.py, and a browser may run those that `Command` in server/protocol.py lists.
"""

import secrets
from collections.abc import Callable
from dataclasses import dataclass

from hybrid.home import new_in_data_folder
from hybrid.prompts.answers import describe
from hybrid.session.demos import DemoRecorder
from hybrid.session.explanations import EXPLANATIONS
from hybrid.session.keeping import keep_prompts
from hybrid.session.session import Session
from logic.io.errors import UserError
from logic.world.decor import CAMERAS

CONSOLE_HELP = (
    'Ask for a change: "put three imps behind me", "fog", "green marble walls". /undo takes it back.',
    '/do sends the agent: "/do pick up the shotgun, then find the exit". Move to take over.',
    'An edit works too: { set = "player.armor", to = 50 }. /keep writes your changes into the rules file.',
)
_CONSOLE_COMMANDS = ("undo", "do", "keep")  # those that can be typed after a slash
_ZOOM_STEP = 1.4

Handler = Callable[[Session, str], list[str] | None]  # takes the command's text, and returns lines for the player


@dataclass(frozen=True)
class Command:
    """An entry of the table."""

    handler: Handler
    outdates_frame: bool  # so a front end that may be paused has to draw again


COMMANDS: dict[str, Command] = {}


def command(name: str, outdates_frame: bool = False) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        COMMANDS[name] = Command(handler, outdates_frame)
        return handler

    return register


def run_command(session: Session, name: str, text: str = "") -> list[str]:
    """Returns the lines to show to the player. A command that cannot be run raises `UserError`."""
    session.end_rewind()
    return COMMANDS[name].handler(session, text) or []


def random_dream_seed() -> int:
    """The seed is short enough to pass on to a friend."""
    return secrets.randbelow(100_000)


@command("prompt")
def _console_line(session: Session, line: str) -> list[str]:
    """A mistake in the line is part of the answer, and raises nothing."""
    word, _, rest = line.strip().partition(" ")
    word = "/undo" if line.strip().lower() == "undo" else word.lower()
    try:
        if word.startswith("/") and word[1:] in _CONSOLE_COMMANDS:
            answer = run_command(session, word[1:], rest)
        elif word.startswith("/") or line.strip().lower() in ("", "help", "?"):
            return list(CONSOLE_HELP)
        else:
            running = session.game.engine
            answer = describe(session.game.prompt(line))
            answer += ["The native engine has taken this world over from ViZDoom."] * (
                session.game.engine is not running
            )
    except UserError as error:
        return [str(error)]
    session.game.redraw()
    return answer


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
def _set_camera(session: Session, name: str) -> list[str]:
    """With no name, it moves on to the next camera and says which that is."""
    game = session.game
    game.camera = name or CAMERAS[(CAMERAS.index(game.camera) + 1) % len(CAMERAS)]
    return [] if name else [f"Camera: {game.camera}, {EXPLANATIONS[game.camera]}"]


@command("grounding", outdates_frame=True)
def _set_grounding(session: Session, name: str) -> list[str]:
    """With no name, it moves to the level below and says which that is."""
    game, levels = session.game, session.game.stream.levels
    game.grounding = name or levels[levels.index(game.grounding) - 1]
    return [] if name else [f"Grounding: {game.grounding}. Here {EXPLANATIONS[game.grounding]}."]


@command("dream", outdates_frame=True)
def _set_dream(session: Session, text: str) -> None:
    """Any text asks for a new dream, and none for the learned art."""
    session.game.dream = random_dream_seed() if text else None


@command("new_dream", outdates_frame=True)
def _new_dream(session: Session, _: str) -> list[str]:
    session.game.dream = random_dream_seed()
    return [f"Dream {session.game.dream}"]


@command("learned_art", outdates_frame=True)
def _learned_art(session: Session, _: str) -> list[str]:
    session.game.dream = None
    return ["The learned art"]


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
