"""`make` keeps a sound virtual environment, and builds none with a Python that is too old."""

import subprocess
import sys
import venv
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows installs with pip, not make.")


def set_up(folder, *python):
    return subprocess.run([ROOT / ".ci/venv", folder, *python], capture_output=True, text=True)


def test_an_old_python_is_refused_before_anything_is_made(tmp_path):
    as_old = "import sys; sys.version_info = (3, 9, 0); exec(sys.argv[2])"
    done = set_up(tmp_path / "venv", sys.executable, "-c", as_old)
    assert done.returncode and "Python 3.11 or later" in done.stderr and not list(tmp_path.iterdir())


def test_an_environment_is_kept_only_if_it_is_this_pythons(tmp_path):
    venv.create(tmp_path, symlinks=True)
    (tmp_path / "bin/pip").touch(0o755)
    (tmp_path / ".play").touch()
    assert not set_up(tmp_path).returncode and not set_up(tmp_path, sys.executable).returncode
    assert (tmp_path / ".play").exists()
    (tmp_path / "bin/python").unlink()
    (tmp_path / "bin/python").write_text("#!/bin/sh\necho /another/python 3.12\n")
    (tmp_path / "bin/python").chmod(0o755)
    without_pip = 'if [ "$1" = -m ]; then set -- "$@" --without-pip; fi; exec "$0" "$@"'  # which saves seconds
    assert not set_up(tmp_path, "sh", "-c", without_pip, sys.executable).returncode
    assert (tmp_path / "bin/python").is_symlink() and not (tmp_path / ".play").exists()


@pytest.mark.parametrize(("system", "allowed"), [("linux", ["2.13.0"]), ("darwin", ["2.11.0", "2.13.0"])])
def test_the_pins_allow_the_last_torch_for_macos_13(system, allowed):
    pins = [Requirement(line) for line in (ROOT / "constraints.txt").read_text().splitlines() if line[0] != "#"]
    (pin,) = (each for each in pins if each.marker.evaluate({"sys_platform": system}))
    assert list(pin.specifier.filter(["2.11.0", "2.13.0", "2.14.0"])) == allowed
