"""Paths such as `player.health` and `sectors.tag.5.floor`, which conditions read and edits set."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from logic.engines.native.collision import put_down
from logic.engines.native.damage import kill
from logic.engines.native.lights import set_light
from logic.engines.native.movers import set_height
from logic.engines.native.terrain import Sector
from logic.engines.native.things import Thing
from logic.engines.native.variants import set_player_speed
from logic.engines.native.weapons import RAISING, best_weapon, select_slot
from logic.engines.native.world import World
from logic.io.errors import UserError, suggest
from logic.rules.figures import FASTEST, MAX_COUNTED, MAX_HEALTH
from logic.world.action import TICS_PER_SECOND
from logic.world.edits import FARTHEST
from logic.world.state import KEYS, POWERS, Event

_EXTENT = 32768
_MAX_POWER_TICS = 1_000_000


@dataclass(frozen=True)
class Slot:
    """One value of the world. `type` is int, float, bool, str, or list for x and y together."""

    type: type
    get: Callable[[], Any]
    set: Callable[[Any], object] | None = None
    least: float = -FARTHEST
    most: float = FARTHEST
    plane: tuple[Sector, str] | None = None  # if it can move over time


Branch = Mapping[str, "Slot | Callable[[], Branch]"]


def find(world: World, path: str, any_actor: bool = False) -> list[Slot]:
    """Returns the slots that a path names, which a tag can make several. With `any_actor`, an unknown id gives none."""
    head, *steps = path.split(".")
    if head == "sectors":
        sectors, steps = _pick_sectors(world, path, steps)
        return [_descend(path, _sector(world, sector), steps) for sector in sectors]
    if head == "sides":
        last = len(world.level.walls) - 1
        if not (steps and _is_number(steps[0]) and int(steps[0]) <= last):
            raise UserError(f"{path} needs a side from 0 to {last}, as in sides.12.middle.")
        return [_descend(path, _side(world, int(steps[0])), steps[1:])]
    if head == "actors":
        steps = [str(event_of(world).actor or 0), *steps[1:]] if steps[:1] == ["event"] else steps
        if not (steps and _is_number(steps[0])):
            raise UserError(f"{path} needs an actor's id, as in actors.12.health.")
        thing = world.things.get(int(steps[0]))
        if thing is None and not any_actor:
            raise UserError(f"{path}: there is no actor {steps[0]}.")
        slot = _descend(path, _actor(world, thing or world.player), steps[1:])
        return [slot] if thing else []
    return [_descend(path, _root(world), [head, *steps])]


def pick_sectors(world: World, number: int | None = None, tag: int | None = None) -> list[Sector]:
    sectors, name = world.terrain.sectors, world.level.name
    if tag is not None:
        if tag not in world.terrain.tagged:
            raise UserError(f"{name} has no sector with tag {tag}.")
        return world.terrain.tagged[tag]
    if number is None or not 0 <= number < len(sectors):
        raise UserError(f"{name} has no sector {number}: its sectors are 0 to {len(sectors) - 1}.")
    return [sectors[number]]


def move_to(world: World, thing: Thing, x: float, y: float) -> None:
    if not world.terrain.sector_at(x, y):
        raise UserError(f"({x:g}, {y:g}) is outside {world.level.name}.")
    put_down(world, thing, x, y)


def _is_number(step: str) -> bool:
    return step.isdecimal() and len(step) < 10


def _pick_sectors(world: World, path: str, steps: list[str]) -> tuple[list[Sector], list[str]]:
    try:
        match steps:
            case ["all", *rest]:
                return world.terrain.sectors, rest
            case ["tag", tag, *rest] if _is_number(tag):
                return pick_sectors(world, tag=int(tag)), rest
            case [number, *rest] if _is_number(number):
                return pick_sectors(world, int(number)), rest
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    raise UserError(f"{path} needs a sector, as in sectors.12.light, sectors.tag.5.light or sectors.all.light.")


def _descend(path: str, branch: Branch, steps: list[str]) -> Slot:
    if not steps:
        raise UserError(f"{path} is not a whole path.{suggest('', branch)}")
    if steps[0] not in branch:
        hint = suggest(steps[0], branch) or (" Declare it under [variables]." if path.startswith("variables") else "")
        raise UserError(f"{path}: there is no {steps[0]!r}.{hint}")
    found = branch[steps[0]]
    if not isinstance(found, Slot):
        return _descend(path, found(), steps[1:])
    if steps[1:]:
        raise UserError(f"{path}: {steps[0]} has no parts.")
    return found


def _field(kind: type, owner: object, name: str, least: float = -FARTHEST, most: float = FARTHEST) -> Slot:
    return Slot(kind, partial(getattr, owner, name), partial(setattr, owner, name), least, most)


def _entry(kind: type, table: dict[str, Any], name: str, least: float = -FARTHEST, most: float = FARTHEST) -> Slot:
    return Slot(kind, partial(table.get, name), partial(table.__setitem__, name), least, most)


def _root(world: World) -> Branch:
    def alive(name: str) -> int:
        kinds = (thing.kind for thing in world.things.values() if not thing.dead)
        return sum(kind.monster if name == "monsters" else kind.name == name for kind in kinds)

    return {
        **{name: _field(int, world, name, 0, MAX_HEALTH) for name in ("kills", "items", "secrets")},
        "tic": Slot(int, lambda: world.tic),
        "seconds": Slot(float, lambda: world.tic / TICS_PER_SECOND),
        "random": Slot(float, lambda: world.rule_random.random()),
        "event": lambda: _event(world),
        "player": lambda: _player(world),
        "world": lambda: {
            "gravity": _field(float, world, "gravity", 0, 64),
            "friction": _field(float, world, "friction", 0, 1),
        },
        "variables": lambda: {name: _entry(float, world.variables, name) for name in world.variables},
        "alive": lambda: {name: Slot(int, partial(alive, name)) for name in ("monsters", *world.rules.actors)},
        **dict.fromkeys(
            ("sectors", "sides", "actors", "look", "camera", "materials"), dict
        ),  # only so that they are suggested
    }


def event_of(world: World) -> Event:
    if world.event is None:
        raise UserError("Only a trigger that waits for an event, such as a kill, can read `event`.")
    return world.event


def _event(world: World) -> Branch:
    """An event with no actor of its own, such as a switch's, is the player's."""

    def part(name: str, otherwise: Callable[[], float] = float) -> Slot:
        return Slot(float, lambda: otherwise() if (value := getattr(event_of(world), name)) is None else value)

    event_of(world)
    places = {axis: part(axis, partial(getattr, world.player, axis)) for axis in "xy"}
    return places | {name: part(name) for name in ("actor", "sector", "line", "amount")}


def _actor(world: World, thing: Thing, most_health: int = MAX_HEALTH) -> Branch:
    def changing(name: str, fit: Callable[[Any], Any] = lambda value: value) -> Callable[[Any], None]:
        def change(value: Any) -> None:
            setattr(thing, name, fit(value))
            world.changed[thing] = None

        return change

    def set_health(health: int) -> None:
        if not thing.shootable or thing.health <= 0:
            raise UserError(f"Actor {thing.id}, a {thing.kind.name}, {'is dead' if thing.dead else 'has no health'}.")
        changing("health")(health)
        if not health:
            kill(world, thing)

    def between_planes(z: float) -> float:
        return max(min(z, thing.ceiling - thing.height), thing.floor)

    return {
        "x": Slot(float, lambda: thing.x, lambda x: move_to(world, thing, x, thing.y)),
        "y": Slot(float, lambda: thing.y, lambda y: move_to(world, thing, thing.x, y)),
        "position": Slot(list, lambda: [thing.x, thing.y], lambda place: move_to(world, thing, *place)),
        "z": Slot(float, lambda: thing.z, changing("z", between_planes)),
        "angle": Slot(float, lambda: thing.angle, changing("angle", lambda angle: angle % 360)),
        **{name: _field(float, thing, name, -FASTEST, FASTEST) for name in ("vx", "vy", "vz")},
        "health": Slot(int, lambda: thing.health, set_health, 0, most_health),
        "flies": _field(bool, thing, "flies"),
        "alive": Slot(bool, lambda: not thing.dead and thing.health > 0),
        "sector": Slot(int, lambda: thing.sector.index),
    }


def _player(world: World) -> Branch:
    status = world.status

    def set_armor(armor: int) -> None:
        status.armor, status.armor_class = armor, (status.armor_class or 1) * (armor > 0)

    def set_power(name: str, tics: int) -> None:
        status.powers = {power: left for power, left in (status.powers | {name: tics}).items() if left}

    def hold(names: list[str], name: str, has: bool) -> None:
        names[:] = [each for each in names if each != name] + [name] * has

    def own(name: str, has: bool) -> None:
        if not has and status.weapons == [name]:
            raise UserError(f"The {name} is the player's last weapon.")
        hold(status.weapons, name, has)
        status.next_weapon *= status.next_weapon in status.weapons
        if status.weapon not in status.weapons:
            status.weapon, status.gun, status.flash = best_weapon(world) or status.weapons[0], ["ready", 0, 1], []
            status.switching, status.is_ready = RAISING, False

    def raise_slot(slot: int) -> None:
        if slot not in (world.rules.weapons[name].slot for name in status.weapons):
            raise UserError(f"The player has no weapon in slot {slot}.")
        select_slot(world, slot)

    def having(names: list[str], name: str, change: Callable[[bool], None]) -> Slot:
        return Slot(bool, lambda: name in names, change)

    def power(name: str) -> Slot:
        return Slot(int, lambda: status.powers.get(name, 0), partial(set_power, name), 0, _MAX_POWER_TICS)

    return {
        **_actor(world, world.player, MAX_COUNTED),
        "speed": Slot(float, lambda: world.rules.player.speed, partial(set_player_speed, world), 0, 100),
        "damage": _field(float, world, "player_damage", 0, MAX_HEALTH),
        "god": _field(bool, world, "is_god"),
        "endless_ammo": _field(bool, world, "endless_ammo"),
        "armor": Slot(int, lambda: status.armor, set_armor, 0, MAX_COUNTED),
        "weapon": Slot(int, lambda: world.rules.weapons[status.weapon].slot, raise_slot, 1, 7),
        "ammo": lambda: {name: _entry(int, status.ammo, name, 0, MAX_COUNTED) for name in status.ammo},
        "keys": lambda: {name: having(status.keys, name, partial(hold, status.keys, name)) for name in KEYS},
        "weapons": lambda: {name: having(status.weapons, name, partial(own, name)) for name in world.rules.weapons},
        "powers": lambda: {name: power(name) for name in POWERS},
    }


def _side(world: World, side: int) -> Branch:
    def names() -> tuple[str, str, str]:
        return world.terrain.walls.get(side, world.level.walls[side])

    def texture(part: int) -> Slot:
        def change(name: str) -> None:
            upper, lower, middle = (name if place == part else old for place, old in enumerate(names()))
            world.terrain.walls[side] = upper, lower, middle

        return Slot(str, lambda: names()[part], change)

    return {name: texture(part) for part, name in enumerate(("upper", "lower", "middle"))}


def _sector(world: World, sector: Sector) -> Branch:
    def move(plane: str, height: float) -> None:
        world.movers.pop((sector.index, plane), None)
        set_height(world, sector, plane, min(height, sector.ceiling) if plane == "floor" else max(height, sector.floor))

    def light(level: int) -> None:
        world.lamps.pop(sector.index, None)
        set_light(world, sector, level)

    def height(plane: str) -> Slot:
        return Slot(float, partial(getattr, sector, plane), partial(move, plane), -_EXTENT, _EXTENT, (sector, plane))

    cover = partial(world.terrain.cover, sector)
    return {
        "floor": height("floor"),
        "ceiling": height("ceiling"),
        "light": Slot(int, lambda: sector.light, light, 0, 255),
        "damage": _field(int, sector, "damage", 0, MAX_HEALTH),
        "floor_flat": Slot(str, lambda: sector.floor_flat, lambda flat: cover(flat, sector.ceiling_flat)),
        "ceiling_flat": Slot(str, lambda: sector.ceiling_flat, lambda flat: cover(sector.floor_flat, flat)),
    }
