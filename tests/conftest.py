import os
import platform
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from hybrid.game.game import Game
from hybrid.worlds import generate
from logic.engines.native.engine import NativeEngine
from logic.engines.vizdoom.engine import VizdoomEngine
from logic.rules.loader import RulesFile
from logic.wad.art import Art
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from logic.world.action import Action
from renderer.models.folder import Model
from renderer.pipeline import Pipeline
from tests.launcher import launch
from tests.rooms import write_rooms
from tests.worlds import HALL
from training.evaluation.rules.arenas import pack_arenas


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """Keeps caches and saves out of the real home folder."""
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        patch.setenv("XDG_DATA_HOME", str(folder / "data"))
        patch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
        patch.setenv("HF_HOME", os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface")))
        patch.setenv("SDL_AUDIODRIVER", "dummy")
        patch.setenv("SDL_VIDEODRIVER", "dummy")
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
        # As on a second launch. Timing the rasterisers takes seconds, and has a test of its own.
        (cache := folder / "cache" / "hybrid-doom").mkdir(parents=True)
        (cache / f"rasterizer-{platform.node()}.txt").write_text("numba")
        yield folder


@pytest.fixture(scope="session")
def wads():
    return WadStack()


@pytest.fixture(scope="session")
def art(wads):
    return Art(wads)


@pytest.fixture(scope="session")
def pipeline(art):
    return Pipeline(Model.load(device="cpu"), art)


@pytest.fixture
def start(wads, art, tmp_path):
    """Starts an engine on a map of Freedoom 2, or on a room's text."""
    with ExitStack() as stack:

        def start(name="MAP01", room=None, **options):
            own = WadStack(write_rooms(tmp_path / "room.wad", room)) if room else wads
            return stack.enter_context(closing(VizdoomEngine(own, art, read_level(own, name), **options)))

        yield start


@pytest.fixture
def native(wads, art, tmp_path):
    """Starts the native engine on an arena or a map of Freedoom 2, with the text of a rules file."""

    def native(where=HALL, rules="", **options):
        if isinstance(where, str):
            level = read_level(wads, where)
        else:
            (tmp_path / "arena.wad").write_bytes(pack_arenas([where]))
            level = read_level(WadStack(tmp_path / "arena.wad"), None)
        return NativeEngine(art, level, rules=RulesFile("mine.toml", rules), **options)

    return native


@pytest.fixture
def command(tmp_path):
    """Runs the command line in an empty folder of its own."""
    folder = tmp_path / "cwd"
    folder.mkdir()

    def run(*arguments):
        return launch([*map(str, arguments)], folder)

    run.folder = folder
    return run


@pytest.fixture(scope="session")
def arena(tmp_path_factory):
    """A native game in the middle of a bare, closed room, with a door behind each key. Tests play its forks."""
    wad = generate(tmp_path_factory.mktemp("arena") / "arena.wad", "an empty indoor flat base arena with three keys")
    with Game(wad=wad, engine="native") as game:
        middle = [place // 960 * 960 + 480 for place in (game.state.player.x, game.state.player.y)]
        game.edit({"set": "player.position", "to": middle})
        for _ in range(20):  # until the weapon is up
            game.skip(Action())
        yield game


@pytest.fixture
def game(arena):
    with arena.fork() as game:
        yield game


@pytest.fixture
def own_home(tmp_path, monkeypatch):
    """Saves and settings that no other test sees."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return tmp_path / "data" / "hybrid-doom"
