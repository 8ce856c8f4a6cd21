"""Runs the command line in a process of its own, forked from one that has already done the slow imports."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path
from subprocess import CompletedProcess

_FORKS = multiprocessing.get_context("forkserver")
# Importing these starts no threads, so the forks can still draw.
_FORKS.set_forkserver_preload(["hybrid.cli", "hybrid.frontends.playing", "training.evaluation.runner", __name__])


def launch(arguments, folder):
    with tempfile.TemporaryDirectory() as scratch:
        streams = [Path(scratch, name) for name in ("out", "err")]
        process = _FORKS.Process(target=_run, args=(arguments, folder, dict(os.environ), streams))
        process.start()
        process.join(600)
        process.kill()
        return CompletedProcess(arguments, process.exitcode, *(each.read_text() for each in streams))


def _run(arguments, folder, environment, streams):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    for descriptor, path in enumerate(streams, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv[1:] = arguments

    from hybrid.cli import main

    main()
