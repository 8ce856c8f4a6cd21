"""The editor: a map from above, beside the live view of the game that it changes."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
