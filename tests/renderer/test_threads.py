import subprocess
import sys

FIRST_USE = """
import numba, torch
from renderer.threads import follow_torch
torch.set_num_threads(1)
follow_torch()
print(torch.get_num_threads(), numba.get_num_threads())
"""


def test_a_limit_on_torchs_threads_holds_for_the_kernels_and_survives_their_start():
    run = subprocess.run([sys.executable, "-c", FIRST_USE], capture_output=True, text=True, check=True)
    assert run.stdout.split() == ["1", "1"]
