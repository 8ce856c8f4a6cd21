"""Each kind of actor's frames, timings and flags, as the DECORATE and DEHACKED that ViZDoom itself runs define them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from logic.wad.mod.colours import is_translation, read_colour
from logic.wad.mod.text import as_number
from logic.world.state import Guise, Style

HIDDEN = 0  # the step that draws nothing and never ends
FOREVER = -1
_STYLES = {"add": Style.GLOWING, "addstencil": Style.GLOWING, "fuzzy": Style.FUZZY, "optfuzzy": Style.FUZZY}
_STYLES |= dict.fromkeys(("translucent", "translucentstencil", "shadow"), Style.TRANSLUCENT)
_DRAWN_STYLES = (*_STYLES, "normal", "none", "stencil", "soultrans")
_DEFAULT_ALPHA = 0.4
_DYING = re.compile(r"(x?death|crush|crash|burn|ice|disintegrate|wound|generic|altskin).*")
_LEAST_SCALE, _MOST_SCALE = 1 / 64, 64


@dataclass
class Step:
    """One frame of an animation."""

    sprite: str
    tics: int
    bright: bool
    action: str
    next: int = HIDDEN


@dataclass
class Kind:
    """One DECORATE class, with what it inherits."""

    name: str
    ancestors: tuple[str, ...] = ()
    properties: dict[str, str] = field(default_factory=dict)  # flags too, with an empty value
    labels: dict[str, int] = field(default_factory=dict)  # where each animation starts
    translation: tuple[str, ...] = ()
    has_own_alpha: bool = False  # a mod has set it; the denoiser has learned Doom's own

    def is_a(self, name: str) -> bool:
        return name == self.name or name in self.ancestors

    @property
    def is_monster(self) -> bool:
        return "ismonster" in self.properties or "countkill" in self.properties

    @property
    def is_invisible(self) -> bool:
        return self.properties.get("renderstyle") == "none" or "invisible" in self.properties

    @property
    def style(self) -> Style:
        style = _STYLES.get(self.properties.get("renderstyle", ""), Style.SOLID)
        return Style.SOLID if style == Style.TRANSLUCENT and self._alpha >= 1 else style

    @property
    def scale(self) -> float:
        return self._scale("yscale")

    @property
    def guise(self) -> Guise:
        translation = tuple(filter(is_translation, self.translation))
        if "stencil" in self.properties.get("renderstyle", ""):
            colour = str(list(read_colour(self.properties.get("stencilcolor", "")).to_bytes(3))).replace(" ", "")
            translation = (f"0:255={colour}:{colour}",)
        has_alpha = self.has_own_alpha and self.style in (Style.TRANSLUCENT, Style.GLOWING)
        return Guise(self._scale("xscale") / self.scale, translation, self._alpha if has_alpha else None)

    @property
    def undrawn(self) -> list[str]:
        """The values of its properties that we have no way to draw."""
        style = self.properties.get("renderstyle", "normal")
        styles = [f"renderstyle {style}"] * (style not in _DRAWN_STYLES)
        return styles + [f"translation {each}" for each in self.translation if not is_translation(each)]

    def labels_of(self, dying: bool) -> list[str]:
        """A monster that is raised runs through its dying frames, so that animation is in neither list."""
        return [label for label in self.labels if bool(_DYING.fullmatch(label)) == dying and label != "raise"]

    @property
    def _alpha(self) -> float:
        alpha = as_number(self.properties.get("alpha", "1"))
        return _DEFAULT_ALPHA if alpha is None else min(max(alpha, 0), 1)

    def _scale(self, name: str) -> float:
        return min(max(abs(as_number(self.properties.get(name, "1")) or 1), _LEAST_SCALE), _MOST_SCALE)


class Definitions:
    """The classes of a game's WADs, by name. `decorate.py` fills it."""

    def __init__(self) -> None:
        self.steps = [Step("", FOREVER, False, "")]
        self.kinds: dict[str, Kind] = {}
        self.key_slots: dict[int, list[str]] = {}  # the weapons that KEYCONF puts in a slot
        self.unread: dict[str, list[str]] = {}  # of the add-ons, by what each is

    @cached_property
    def sprites(self) -> np.ndarray:
        return np.array([step.sprite.encode("latin-1") for step in self.steps], "S8")

    @cached_property
    def tics(self) -> np.ndarray:
        return np.array([step.tics for step in self.steps], np.int32)

    @cached_property
    def next(self) -> np.ndarray:
        return np.array([step.next for step in self.steps], np.int32)

    @cached_property
    def bright(self) -> np.ndarray:
        return np.array([step.bright for step in self.steps])

    def kind(self, name: str) -> Kind:
        """A state holds only the start of a long name, which is enough."""
        return self.kinds.get(name) or self._by_start.get(name[:32]) or Kind(name)

    def sequence(self, start: int) -> list[int]:
        """The steps that follow from `start`, itself included, each once."""
        found: dict[int, None] = {}
        while start != HIDDEN and start not in found:
            found[start], start = None, self.steps[start].next
        return list(found)

    def visible_steps(self, kind: Kind, labels: Iterable[str]) -> list[int]:
        steps = (step for label in labels for step in self.sequence(kind.labels.get(label, HIDDEN)))
        return [step for step in dict.fromkeys(steps) if self.steps[step].sprite and self.steps[step].tics]

    def weapon_slots(self, player: Kind) -> dict[str, int]:
        """Each weapon's slot for a class of player."""
        own = (kind for kind in self.kinds.values() if "weapon.slotnumber" in kind.properties)
        slots = {kind.name: int(as_number(kind.properties["weapon.slotnumber"]) or 0) for kind in own}
        listed = {slot: player.properties.get(f"player.weaponslot {slot}", "").split(",") for slot in range(10)}
        for slot, names in (*listed.items(), *self.key_slots.items()):
            slots |= dict.fromkeys(filter(None, names), slot)
        return slots

    @cached_property
    def _by_start(self) -> dict[str, Kind]:
        return {name[:32]: kind for name, kind in self.kinds.items() if len(name) > 32}
