"""The standard pixel fields, which each backend makes in one pass. They are bytes, and zero where nothing is known."""

import numpy as np
from numpy.typing import NDArray

from logic.world.camera import HEIGHT, WIDTH
from renderer.conditions.grounding import Grounding
from renderer.conditions.spec import Conditions, ConditionSpec, Field

HALF_NEAR = 128.0  # the depth whose nearness is half of the range

STANDARD = ConditionSpec(
    pixels=(
        # Colours. At `geometry` the first two come from the surface memory alone.
        Field("lit", 3, Grounding.GEOMETRY, "appearance"),  # the view's appearance under its light
        Field("unlit", 3, Grounding.GEOMETRY, "appearance"),  # the same at full brightness
        Field("behind", 3, Grounding.MATERIALS, "appearance"),  # what is behind something that is not solid
        Field("bar", 3, Grounding.MATERIALS, "appearance"),  # the status bar's appearance
        Field("reprojected", 3, Grounding.HISTORY, "history"),  # the last frame, at the new pose where it is tracked
        Field("last", 3, Grounding.HISTORY, "history"),
        Field("before_last", 3, Grounding.HISTORY, "history"),
        # Masks.
        Field("known", 1, Grounding.GEOMETRY, "appearance"),  # `lit` and `unlit` hold something
        Field("bar_known", 1, Grounding.MATERIALS, "appearance"),
        Field("remembered", 1, Grounding.GEOMETRY, "appearance"),  # from the memory: half if sharp, and full if coarse
        Field("tracked", 1, Grounding.GEOMETRY, "history"),  # `reprojected` shows the same point of the same thing
        Field("styles", 3, Grounding.GEOMETRY, "gbuffer"),  # one for each style but solid
        # Geometry.
        Field("nearness", 1, Grounding.GEOMETRY, "gbuffer"),
        Field("light", 1, Grounding.GEOMETRY, "gbuffer"),
        Field("class", 1, Grounding.GEOMETRY, "gbuffer"),
        Field("normal", 2, Grounding.GEOMETRY, "gbuffer"),  # its part to the right of the view, and its part upwards
    )
)


def standard_fields(*names: str) -> tuple[Field, ...]:
    by_name = {each.name: each for each in STANDARD.pixels}
    return tuple(by_name[name] for name in names)


def appearance_image(conditions: Conditions) -> NDArray[np.uint8]:
    """The appearance exactly as the model receives it, black where it is given none."""
    image = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    for name in filter(conditions.spec.__contains__, ("lit", "bar")):
        image |= conditions[name]
    return image
