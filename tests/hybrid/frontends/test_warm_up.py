import subprocess
import sys

# In a process of its own, since other tests have loaded every kernel here.
PLAY = """
import sys
from numba.core.dispatcher import Dispatcher
from hybrid import Game
from hybrid.session.session import Session
from hybrid.frontends.warm_up import warm_up
from hybrid.session.kernels import load_kernels
from logic.world.action import Action

def loaded():
    modules = [each for name, each in sys.modules.items() if name.startswith(("logic.", "renderer."))]
    kernels = [each for module in modules for each in vars(module).values() if isinstance(each, Dispatcher)]
    return {(kernel.__name__, signature) for kernel in kernels for signature in kernel.signatures}

with Game() as game:
    game.redraw()
    warm_up(game.state)
    session = Session(game)
    for feature, change in (("denoiser", ""), ("geometry", "geometry"), ("state", "state"), ("look", "")):
        if feature != "denoiser":
            load_kernels(feature)
        before = loaded()
        game.grounding = change or "materials"
        game.edit({"set": "look", "to": "fog" * (feature == "look")})
        for tic in range(60):
            session.play(action := Action(forward=1, use=tic % 2 == 0, attack=True))
            Game.draw_together([game], [action])
        print(sorted(name for name, _ in loaded() - before), len(before) > 10)
"""


def test_play_compiles_nothing_after_the_first_frame_nor_does_a_feature_whose_kernels_were_loaded():
    run = subprocess.run([sys.executable, "-c", PLAY], capture_output=True, text=True, check=True)
    assert run.stdout.splitlines()[-4:] == ["[] True"] * 4


def test_the_window_opens_before_torch_is_imported_and_play_never_imports_diffusers():
    program = """
import sys, hybrid.cli, hybrid.frontends.window.opening, hybrid.session.kernels, hybrid.frontends.server.app
print("torch" in sys.modules)
import hybrid.frontends.playing
with hybrid.Game(engine="native") as game:
    game.redraw()
print("diffusers" in sys.modules)
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert run.stdout.split() == ["False", "False"]
