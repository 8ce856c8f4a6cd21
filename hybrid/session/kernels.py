"""Has each feature's numba kernels ready before its first use, without stopping play.

Compiling holds Python's lock for seconds, and some of numba's threading layers end the process if two threads run
kernels at once. So another process plays through the feature, which fills numba's cache, and lists the kernels that it
used. A thread of ours then only loads them.
"""

import importlib
import pickle
import subprocess
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from numba.core.dispatcher import Dispatcher
from numba.core.registry import cpu_target

from hybrid.session.jobs import report
from logic.io.files import replacing
from logic.world.rays import crossings

# In the order in which a player is likely to want them. The first is half of what a first frame needs.
FEATURES = ("denoiser", "geometry", "state", "look", "dream", "camera", "agent")
_ROOT, _PACKAGES = Path(__file__).parents[2], ("logic", "renderer")


def load_kernels(feature: str) -> None:
    """Call it in a job. If the feature cannot be rehearsed, its kernels are compiled when they are first run."""
    if not _listed(feature):
        with _rehearsing([feature]) as process:
            while not _listed(feature) and process.poll() is None:
                report("Compiling, which is needed only once")
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.1)
    for module, name, signature in _listed(feature):
        getattr(importlib.import_module(module), name).compile(signature)


@contextmanager
def rehearsing_the_rest() -> Iterator[bool]:
    """Meanwhile, a process goes through the features that have no list yet. Gives whether the first has none."""
    if not (missing := [feature for feature in FEATURES if not _listed(feature)]):
        yield False
        return
    with _rehearsing(missing):
        yield FEATURES[0] in missing


def list_kernels(feature: str) -> None:
    """Writes down all that this process has run so far, beside numba's cache, which is also pickled."""
    modules = [module for name, module in list(sys.modules.items()) if name.partition(".")[0] in _PACKAGES]
    kernels = {each for module in modules for each in vars(module).values() if isinstance(each, Dispatcher)}
    used = [(each.__module__, each.__name__, signature) for each in kernels for signature in each.signatures]  # type: ignore[attr-defined]
    with replacing(_list_path(feature)) as temporary:
        temporary.write_bytes(pickle.dumps(_source_stamp()) + pickle.dumps(used))


def _listed(feature: str) -> list[tuple[str, str, tuple]]:
    with suppress(OSError), _list_path(feature).open("rb") as file:
        if pickle.load(file) == _source_stamp():
            return pickle.load(file)
    return []


def _list_path(feature: str) -> Path:
    return Path(str(crossings.stats.cache_path), f"{feature}.kernels")


@cache
def _source_stamp() -> int:
    """numba compiles a kernel again once its file, numba itself or the processor has changed."""
    paths = sorted(path for package in _PACKAGES for path in (_ROOT / package).rglob("*.py"))
    stamps = [path.stat().st_mtime for path in (*paths, Path(str(sys.modules["numba"].__file__)))]
    return zlib.crc32(repr([stamps, cpu_target.target_context.codegen().magic_tuple()]).encode())


@contextmanager
def _rehearsing(features: list[str]) -> Iterator[subprocess.Popen]:
    command, silent = [sys.executable, "-m", "hybrid.session.rehearsal", *features], subprocess.DEVNULL
    with subprocess.Popen(command, stdin=silent, stdout=silent, stderr=silent, cwd=_ROOT) as process:
        try:
            yield process
        finally:
            process.terminate()
