"""The denoiser's per-pixel conditions: a (240, 320, CHANNELS) array of bytes, zero where nothing is known."""

import numpy as np
from numpy.typing import NDArray

# Colours, three channels each.
LIT = 0  # the view's appearance under its light
UNLIT = 3  # the same at full brightness
BEHIND = 6  # the lit appearance of what is behind something that is not solid
BAR = 9  # the status bar's appearance
CARRIED = 12  # the last frame, moved to the new pose where the geometry is known
LAST = 15
BEFORE_LAST = 18
# Masks, 0 or ON.
KNOWN = 21  # LIT and UNLIT hold something
BAR_KNOWN = 22
REMEMBERED = 23  # what they hold comes from the surface memory
TRACKED = 24  # CARRIED shows the same point of the same thing
STYLES = 25  # one for each style but solid
# Geometry.
DEPTH = 28
SHADE = 29
CLASS = 30
NORMAL = 31  # its part to the right of the view, and its part upwards
CHANNELS = 33  # a longer context adds three for each earlier frame

ON = 255


def appearance_image(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The appearance exactly as the denoiser receives it, black where it is unknown."""
    return pixels[..., LIT : LIT + 3] | pixels[..., BAR : BAR + 3]
