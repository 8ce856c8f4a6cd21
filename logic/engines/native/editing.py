"""Checks an edit against the world, and makes it."""

import math
from typing import Any

from logic.engines.native.damage import kill
from logic.engines.native.effects import leave_level
from logic.engines.native.paths import Slot, event_of, find
from logic.engines.native.spawning import check_tag, place_near, tagged_place, wake
from logic.engines.native.things import PLAYER
from logic.engines.native.variants import check_variant, define
from logic.engines.native.world import Mover, World
from logic.io.errors import UserError, suggest
from logic.io.limits import MAX_THINGS
from logic.rules.expressions import read_expression
from logic.rules.kinds import Kind
from logic.rules.schema import PLAYER_KIND
from logic.rules.texts import expressions_in, filled
from logic.world.decor import is_decor
from logic.world.edits import FARTHEST, Edit

_ITS_ACTOR, _MAX_AT_ONCE = "event.actor", 100
_MESSAGE_TICS, _MAX_MESSAGES = 105, 3  # and a tic more for each letter
_WANTED = {int: "a whole number", float: "a number", bool: "true or false", str: "a texture's name", list: "[x, y]"}


def _is_of_type(given: float, wanted: type) -> bool:
    return (wanted is bool) == isinstance(given, bool) and (wanted is not int or given == int(given))


class Editor:
    """Applies edits to one world, for the API and for triggers."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._readers: dict[str, Slot] = {}
        self._promised: set[str] = set()  # kinds whose `define` has been checked, and may not have been made yet
        self.is_in_play = False  # a trigger is making the edits, and not as the level starts

    def evaluate(self, given: Any) -> float:
        """Returns a number as it is, and evaluates text as an expression."""
        value = read_expression(given).value(self._read) if isinstance(given, str) else given
        return 0.0 if math.isnan(value) else min(max(value, -FARTHEST), FARTHEST)

    def check_expression(self, text: str) -> None:
        for path in read_expression(text).paths:
            if any(slot.type in (str, list) for slot in find(self._world, path, any_actor=True)):
                raise UserError(f"{path} is not a number, so an expression cannot use it.")

    def check(self, edit: Edit) -> None:
        """Raises `UserError` for every mistake that can be found before the edit is made."""
        world = self._world
        if edit.define is not None:
            check_variant(world, edit, self._promised)
            self._promised.add(edit.define)
        if is_decor(edit):
            world.decor.after([edit], world.level.sizes, lambda _: 0.0)
        elif edit.set is not None:
            for slot in find(world, edit.set, any_actor=True)[:1]:
                self._check_set(edit, slot)
        for text in expressions_in(edit.say or ""):
            self.check_expression(text)
        if edit.at is not None:
            check_tag(world, edit.at)
        if edit.remove == _ITS_ACTOR:
            event_of(world)
            return
        if isinstance(edit.count, int | float) and edit.count not in range(_MAX_AT_ONCE + 1):
            raise UserError(f"count should be a whole number from 0 to {_MAX_AT_ONCE}, not {edit.count!r}.")
        for name in (edit.spawn, edit.remove):
            if isinstance(name, str) and name not in world.rules.actors and name not in self._promised:
                raise UserError(f"{name!r} is not an actor.{suggest(name, world.rules.actors)}")
        if edit.remove == PLAYER or PLAYER_KIND in (edit.spawn, edit.remove):
            raise UserError("The player cannot be spawned or removed.")
        for key in ("x", "y", "z", "angle", "count"):
            if getattr(edit, key) is not None:
                self._check_number(key, getattr(edit, key))

    def make(self, edit: Edit) -> None:
        world = self._world
        if is_decor(edit):
            world.decor = world.decor.after([edit], world.level.sizes, self.evaluate)
        elif edit.define is not None:
            define(world, edit)
        elif edit.set is not None:
            slots = find(world, edit.set)
            self._check_set(edit, slots[0])
            for slot, value in [(slot, self._new_value(edit, slot)) for slot in slots]:
                self._set(slot, value, edit.over)
        elif edit.spawn is not None:
            self._spawn(edit.spawn, edit)
        elif edit.remove is not None:
            wanted = event_of(world).actor if edit.remove == _ITS_ACTOR else edit.remove
            things = [thing for thing in world.things.values() if wanted in (thing.id, thing.kind.name)]
            if not things and isinstance(edit.remove, int):
                raise UserError(f"There is no actor {edit.remove}.")
            for thing in things:
                world.remove(thing)
        elif edit.say is not None:
            self._say(filled(edit.say, self.evaluate))
        elif edit.play is not None:
            world.emit("play", text=edit.play)
        elif edit.end == "win":
            world.next_map = world.next_map if world.outcome else edit.next or ""
            leave_level(world)
        elif not world.outcome:
            kill(world, world.player)

    def _read(self, path: str) -> float:
        """Reads a path. Several sectors give the first one's value, and an actor that is gone gives zero."""
        if path.startswith("actors."):
            return next((slot.get() for slot in find(self._world, path, any_actor=True)), 0)
        if path not in self._readers:
            self._readers[path] = find(self._world, path)[0]
        return self._readers[path].get()

    def _check_set(self, edit: Edit, slot: Slot) -> None:
        path, given = str(edit.set), edit.by if edit.to is None else edit.to
        if slot.set is None:
            raise UserError(f"{path} can be read, but not set.")
        if edit.over and not slot.plane:
            raise UserError(f"{path} cannot change `over` time: only a floor or a ceiling can.")
        if edit.by is not None and slot.type not in (int, float):
            raise UserError(f"{path} is not a number, so it takes `to`, not `by`.")
        wrong = UserError(f"{path} should be {_WANTED[slot.type]}, not {given!r}.")
        if (slot.type is list) != isinstance(given, list) or (slot.type is str and not isinstance(given, str)):
            raise wrong
        if slot.type is str:
            self._check_texture(path, given.strip().upper())
        elif slot.type is list:
            for part in given:
                self._check_number(path, part)
        elif isinstance(given, str):
            self.check_expression(given)
        elif not _is_of_type(given, slot.type) and not path.startswith("variables."):
            raise wrong
        elif edit.to is not None and not slot.least <= given <= slot.most:
            raise UserError(f"{path} should be from {slot.least:g} to {slot.most:g}, not {given!r}.")

    def _check_texture(self, path: str, name: str) -> None:
        """A texture that the map uses is accepted even if no WAD has it, so that a change can be undone."""
        level, wanted = self._world.level, "wall" if path.startswith("sides.") else "flat"
        known = [each for namespace, each in self._world.art.names if namespace == wanted and each.isupper()]
        if name not in ("-", *known) and not any(name in names for names in (*level.walls, *level.flats)):
            raise UserError(f"{path}: there is no {wanted} texture {name!r}.{suggest(name, known)}")

    def _check_number(self, key: str, given: Any) -> None:
        if isinstance(given, str):
            self.check_expression(given)
        elif isinstance(given, bool | list):
            raise UserError(f"{key} should be a number, not {given!r}.")

    def _new_value(self, edit: Edit, slot: Slot) -> Any:
        """The result of `by` is clamped to the range, so that no counter goes below zero."""
        if slot.type is str:
            return edit.to.strip().upper()
        if slot.type is list:
            return [float(self.evaluate(part)) for part in edit.to]
        value = slot.get() + self.evaluate(edit.by) if edit.to is None else self.evaluate(edit.to)
        return slot.type(min(max(value, slot.least), slot.most))

    def _set(self, slot: Slot, value: Any, over: int | None) -> None:
        if over and slot.plane and value != slot.get():
            (sector, plane), speed = slot.plane, abs(value - slot.get()) / over
            self._world.movers[sector.index, plane] = Mover(sector.index, plane, [value], speed)
        elif slot.set:
            slot.set(value)

    def _spawn(self, name: str, edit: Edit) -> None:
        """One that a rule brings into play is awake and finds room. One that is placed stays just where it is put."""
        world = self._world
        if not (kind := world.rules.actors.get(name)):
            raise UserError(f"{name} has not been defined yet.")
        count = 1 if edit.count is None else min(max(int(self.evaluate(edit.count)), 0), _MAX_AT_ONCE)
        for _ in range(count):
            x, y, angle = (float(self.evaluate(value or 0)) for value in (edit.x, edit.y, edit.angle))
            if edit.at is not None:
                x, y = tagged_place(world, kind, edit.at)
            elif not world.terrain.sector_at(x, y):
                raise UserError(f"A {name} cannot be spawned at ({x:g}, {y:g}), which is outside {world.level.name}.")
            elif edit.count is not None or (self.is_in_play and kind.monster and self._is_taken(kind, x, y)):
                x, y = place_near(world, kind, x, y)
            if len(world.things) >= MAX_THINGS:
                raise UserError(f"A level holds at most {MAX_THINGS:,} actors.")
            sector = world.terrain.sector_at(x, y)
            assert sector
            z = None if edit.z is None else float(min(max(self.evaluate(edit.z), sector.floor), sector.ceiling))
            world.emit("spawn", thing := world.spawn(name, x, y, z, angle, sector))
            if self.is_in_play if edit.awake is None else edit.awake:
                wake(world, thing)

    def _is_taken(self, kind: Kind, x: float, y: float) -> bool:
        return any(each.solid for each in self._world.thing_index.in_box(x, y, kind.radius * kind.scale))

    def _say(self, text: str) -> None:
        world = self._world
        shown = [each for each in world.messages if world.clock < each[1] and each[0] != text]
        world.messages = [*shown, [text, world.clock + _MESSAGE_TICS + len(text)]][-_MAX_MESSAGES:]
        world.emit("say", text=text)
