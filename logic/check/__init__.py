"""Tells a designer whether a level can be finished, and what else is wrong with it."""

import os

# pygame greets on standard output, where it would spoil a report in JSON.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
