import subprocess
import sys

# In a process of its own, since other tests have loaded every kernel here.
PLAY = """
import sys
from numba.core.dispatcher import Dispatcher
from hybrid import Game
from hybrid.session.session import Session
from hybrid.frontends.warm_up import warm_up
from logic.world.action import Action

def loaded():
    modules = [each for name, each in sys.modules.items() if name.startswith(("logic.", "renderer."))]
    kernels = [each for module in modules for each in vars(module).values() if isinstance(each, Dispatcher)]
    return {(kernel.__name__, signature) for kernel in kernels for signature in kernel.signatures}

with Game() as game:
    game.redraw()
    warm_up(game.state)
    session, before = Session(game), loaded()
    for tic in range(60):
        session.play(action := Action(forward=1, use=tic % 2 == 0, attack=True))
        Game.draw_together([game], [action])
    print(sorted(name for name, _ in loaded() - before), len(before) > 10)
"""


def test_walking_using_and_firing_compile_nothing_after_the_first_frame():
    run = subprocess.run([sys.executable, "-c", PLAY], capture_output=True, text=True, check=True)
    assert run.stdout.splitlines()[-1] == "[] True"
