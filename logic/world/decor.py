"""Decor is the part of the state that changes only the picture: look, camera, materials and lights."""

import re
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

from logic.io.errors import UserError, suggest
from logic.world.edits import Edit, read_edit
from logic.world.materials import check_colour, read_material

FIRST_PERSON, THIRD_PERSON, ISOMETRIC = CAMERAS = ("first", "third", "isometric")
LEVEL_WIDE = ("walls", "floors", "ceilings")
MAX_MATERIALS, MAX_LIGHTS, MAX_LOOK_LENGTH = 32, 64, 200
_ONE_SURFACE = re.compile(r"sides\.(\d{1,9})|sectors\.(\d{1,9})\.(?:floor|ceiling)", re.ASCII)
_NOTHING = ("", "none")
_USUAL_RADIUS = 256.0

Sizes = tuple[int, int]  # a level's sides and sectors


@dataclass(frozen=True)
class Light:
    """A point light that an edit has added."""

    name: str
    x: float
    y: float
    z: float
    colour: str
    radius: float


@dataclass(frozen=True)
class Decor:
    """A level's look, camera, replaced materials and added lights. Both engines keep it."""

    look: str = ""  # a mixture such as "night, fog 0.5", or a caption
    camera: str = FIRST_PERSON
    materials: tuple[tuple[str, str], ...] = ()  # surfaces and their material; a later one covers an earlier
    lights: tuple[Light, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @staticmethod
    def from_dict(values: dict[str, Any] | None, sizes: Sizes) -> "Decor":
        """Reads decor from a file, and checks it as edits are checked."""
        values = values or Decor().to_dict()
        edits = [{"set": name, "to": values[name]} for name in ("look", "camera")]
        edits += [{"set": f"materials.{surfaces}", "to": material} for surfaces, material in values["materials"]]
        for light in map(dict, values["lights"]):
            edits.append({"light": light.pop("name"), **light})
        return Decor().after(map(read_edit, edits), sizes)

    def after(self, edits: Iterable[Edit], sizes: Sizes, evaluate: Callable[[Any], float] | None = None) -> "Decor":
        """Returns the decor with these edits made. `evaluate` computes expressions, if the engine has them."""
        decor = self
        for edit in edits:
            decor = decor._lit(edit, evaluate or _number) if edit.light is not None else decor._set(edit, sizes)
        return decor

    def _set(self, edit: Edit, sizes: Sizes) -> "Decor":
        if not is_decor(edit):
            raise UserError("Only the look, the camera, materials and lights can be set here.")
        if not isinstance(edit.to, str) or edit.over:
            raise UserError(f"{edit.set} takes `to` and a text, and nothing else.")
        text = "" if edit.to.strip().lower() in _NOTHING else " ".join(edit.to.split())
        if edit.set == "look":
            if len(text) > MAX_LOOK_LENGTH:
                raise UserError(f"A look has at most {MAX_LOOK_LENGTH} characters.")
            return replace(self, look=text.lower())
        if edit.set == "camera":
            if (name := re.sub(r"[ _-]*person$", "", text.lower())) not in CAMERAS:
                raise UserError(f"There is no camera {edit.to!r:.40}. Choose from: {', '.join(CAMERAS)}.")
            return replace(self, camera=name)
        surfaces = _check_surfaces(str(edit.set), sizes)
        kept = tuple(each for each in self.materials if each[0] != surfaces)
        if not text:
            return replace(self, materials=kept)
        read_material(text)
        if len(kept) >= MAX_MATERIALS:
            raise UserError(f"A level has at most {MAX_MATERIALS} materials from words or pictures.")
        return replace(self, materials=(*kept, (surfaces, text)))

    def _lit(self, edit: Edit, evaluate: Callable[[Any], float]) -> "Decor":
        kept = tuple(light for light in self.lights if light.name != edit.light)
        if edit.radius == 0:
            return replace(self, lights=kept)
        if len(kept) >= MAX_LIGHTS:
            raise UserError(f"A level has at most {MAX_LIGHTS} lights of its own.")
        x, y, z = (float(evaluate(each)) for each in (edit.x, edit.y, edit.z))
        light = Light(str(edit.light), x, y, z, check_colour(edit.colour or "white"), edit.radius or _USUAL_RADIUS)
        return replace(self, lights=(*kept, light))


def is_decor(edit: Edit) -> bool:
    return edit.light is not None or edit.set in ("look", "camera") or str(edit.set).split(".")[0] == "materials"


def is_level_wide(edit: Edit) -> bool:
    """Whether an edit names no particular surface or place, and so means the same on any map."""
    return edit.set in ("look", "camera", *(f"materials.{name}" for name in LEVEL_WIDE))


def _check_surfaces(path: str, sizes: Sizes) -> str:
    surfaces = path.removeprefix("materials.")
    if surfaces in LEVEL_WIDE:
        return surfaces
    if not (one := _ONE_SURFACE.fullmatch(surfaces)):
        hint = suggest(surfaces, (*LEVEL_WIDE, "sides.12", "sectors.12.floor", "sectors.12.ceiling"))
        raise UserError(f"{path:.60} names no surface.{hint}")
    for number, count, what in zip(one.groups(), sizes, ("side", "sector"), strict=True):
        if number and int(number) >= count:
            raise UserError(f"{path}: there is no {what} {number}. The last is {count - 1}.")
    return surfaces


def _number(given: Any) -> float:
    if isinstance(given, str | bool | list):
        raise UserError(f"A light's place must be given in numbers here, not as {given!r:.40}.")
    return given
