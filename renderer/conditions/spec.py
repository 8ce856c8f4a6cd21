"""`ConditionSpec`: the named fields that a model is given, in the order that its weights expect them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, zip_longest
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from logic.io.errors import UserError
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import CONTEXT

Source = Literal["actions", "history", "state", "gbuffer", "appearance", "level"]
ON = 255  # a pixel field's mask where it is set


@dataclass(frozen=True)
class Field:
    """One condition: `size` bytes for each pixel, or `size` numbers for the whole frame. It is zero below its `level`.

    `compute` makes it from a `Request`. A pixel field also needs `compute_on_device`, from a batch of `GBuffers`, to be
    drawn by the torch backend. The standard pixel fields have neither, since each backend makes those in one pass.
    """

    name: str
    size: int
    level: Grounding
    source: Source
    compute: Callable[[Any], ArrayLike] | None = field(default=None, compare=False)
    compute_on_device: Callable[[Any], Any] | None = field(default=None, compare=False)


@dataclass(frozen=True)
class ConditionSpec:
    pixels: tuple[Field, ...] = ()
    vector: tuple[Field, ...] = ()
    context: int = CONTEXT  # how many past frames the model sees

    @cached_property
    def channels(self) -> int:
        return sum(each.size for each in self.pixels)

    @cached_property
    def vector_size(self) -> int:
        return sum(each.size for each in self.vector)

    @cached_property
    def level(self) -> Grounding:
        """The highest level that the model has any use for."""
        return max((each.level for each in (*self.pixels, *self.vector)), default=Grounding.HISTORY)

    def __contains__(self, name: str) -> bool:
        return name in self._slices

    def __getitem__(self, name: str) -> slice:
        """Where a field lies: among the channels if it is a pixel field, and otherwise in the vector."""
        return self._slices[name]

    def starts(self, *names: str) -> list[int]:
        return [self[name].start for name in names]

    def describe(self) -> dict[str, Any]:
        """The form in which it is stored with a model's weights."""
        parts = {"pixels": self.pixels, "vector": self.vector}
        return {"context": self.context} | {
            part: [f"{each.name} {each.size} {each.level.label} {each.source}" for each in fields]
            for part, fields in parts.items()
        }

    def check(self, stored: dict[str, Any], model: object) -> None:
        """Refuses weights that were trained on other conditions than these."""
        own = self.describe()
        pairs = [(f"a context of {stored['context']}", f"a context of {self.context}")]
        pairs += [pair for part in ("pixels", "vector") for pair in zip_longest(stored[part], own[part])]
        for trained, given in pairs:
            if trained != given:
                raise UserError(
                    f"{model}: was trained on other conditions. It expects {trained or 'no more'!r} "
                    f"where this code gives {given or 'no more'!r}."
                )

    @cached_property
    def _slices(self) -> dict[str, slice]:
        return {
            each.name: slice(end - each.size, end)
            for fields in (self.pixels, self.vector)
            for each, end in zip(fields, accumulate(each.size for each in fields), strict=True)
        }


@dataclass(frozen=True)
class Conditions:
    """The values of a spec's fields for one frame."""

    spec: ConditionSpec
    pixels: NDArray[np.uint8]  # (240, 320, channels)
    vector: NDArray[np.float32]

    def __getitem__(self, name: str) -> NDArray[Any]:
        is_per_pixel = any(each.name == name for each in self.spec.pixels)
        return (self.pixels if is_per_pixel else self.vector)[..., self.spec[name]]

    def hiding(self, is_hidden: Callable[[Field], bool]) -> "Conditions":
        """Returns a copy in which those fields are zero."""
        hides_pixels = any(map(is_hidden, self.spec.pixels))
        other = Conditions(self.spec, self.pixels.copy() if hides_pixels else self.pixels, self.vector.copy())
        for each in filter(is_hidden, (*self.spec.pixels, *self.spec.vector)):
            other[each.name][...] = 0
        return other
