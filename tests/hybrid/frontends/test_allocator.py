import subprocess
import sys

import pytest

# In a process of its own, since the setting cannot be taken back.
FREEING = """
import psutil
from hybrid.frontends.allocator import release_large_blocks

bytearray(30 << 20)  # from now on, glibc would put smaller blocks in the heap
release_large_blocks()
*tables, last = [bytearray(b"x") * (20 << 20) for _ in range(5)]
before = psutil.Process().memory_info().rss
del tables
print(round((before - psutil.Process().memory_info().rss) / (20 << 20)))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it sets glibc's allocator")
def test_freed_tables_go_back_to_the_system_though_a_later_one_is_kept():
    run = subprocess.run([sys.executable, "-c", FREEING], capture_output=True, text=True, check=True)
    assert run.stdout.strip() == "4"
