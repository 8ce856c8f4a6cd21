"""A world as plain values, and back. Nothing of pymunk's is kept: its spaces are built again from these."""

import copy
from dataclasses import asdict, fields
from typing import Any

from logic.engines.native.things import Thing
from logic.engines.native.variants import define, set_player_speed
from logic.engines.native.world import Lamp, Marine, Mover, World
from logic.world.decor import Decor
from logic.world.edits import read_edit

_PLAIN = ("tic", "clock", "next_id", "kills", "items", "secrets", "outcome", "secret_exit", "gravity", "friction")
_SECTOR = ("floor", "ceiling", "light", "special", "damage", "is_secret", "heard")
_LINKED = ("kind", "frame", "sector", "touching")
_THING = tuple(field.name for field in fields(Thing) if field.name not in _LINKED)
_DICE = ("random", "light_random")


def export_world(world: World) -> dict[str, Any]:
    """Tables are columns by name, so that a later release can add one."""
    things, sectors = world.things.values(), world.terrain.sectors
    return {
        **{name: getattr(world, name) for name in _PLAIN},
        **{name: list(getattr(world, name).getstate()[1]) for name in _DICE},
        "things": {name: [getattr(thing, name) for thing in things] for name in _THING},
        "links": [
            [t.kind.name, t.frame.animation, t.frame.index, t.sector.index, [each.index for each in t.touching]]
            for t in things
        ],
        "sectors": {name: [getattr(sector, name) for sector in sectors] for name in _SECTOR},
        "flats": [[index, *flats] for index, flats in world.terrain.flats.items()],
        "walls": [[side, *names] for side, names in world.terrain.walls.items()],
        "marine": asdict(world.marine),
        "movers": [asdict(mover) for mover in world.movers.values()],
        "lamps": [[index, asdict(lamp)] for index, lamp in world.lamps.items()],
        "switches": list(world.switches.items()),
        "spent_lines": sorted(world.spent_lines),
        "variables": dict(world.variables),
        "variants": [edit.model_dump(exclude_none=True) for edit in world.variants.values()],
        "speed": world.rules.player.speed,
        "decor": world.decor.to_dict(),
    }


def restore_world(world: World, saved: dict[str, Any]) -> None:
    """Into a world that is still empty."""
    terrain, sectors = world.terrain, world.terrain.sectors
    for edit in saved.get("variants", ()):
        define(world, read_edit(edit))
    set_player_speed(world, saved.get("speed", world.rules.player.speed))
    world.decor = Decor.from_dict(saved.get("decor"), world.level.sizes)
    for name in _PLAIN:
        setattr(world, name, saved[name])
    for name in _DICE:
        version, _, spare = getattr(world, name).getstate()
        getattr(world, name).setstate((version, tuple(saved[name]), spare))
    for sector, *values in zip(sectors, *(saved["sectors"][name] for name in _SECTOR), strict=True):
        for name, value in zip(_SECTOR, values, strict=True):
            setattr(sector, name, value)
        terrain.publish(sector)
    for index, floor, ceiling in saved["flats"]:
        terrain.cover(sectors[index], floor, ceiling)
    terrain.walls = {side: (upper, lower, middle) for side, upper, lower, middle in saved["walls"]}
    for (name, animation, index, sector, touching), *values in zip(
        saved["links"], *saved["things"].values(), strict=True
    ):
        kind, plain = world.kind(name), dict(zip(saved["things"], values, strict=True))
        links: dict[str, Any] = {
            "frame": kind.frames[animation][index],
            "touching": tuple(sectors[each] for each in touching),
        }
        links["home"] = tuple(plain["home"])
        world.admit(Thing(kind=kind, sector=sectors[sector], **(plain | links)))
    world.marine = Marine(**copy.deepcopy(saved["marine"]))
    world.movers = {(each["sector"], each["plane"]): Mover(**copy.deepcopy(each)) for each in saved["movers"]}
    world.lamps = {index: Lamp(**lamp) for index, lamp in saved["lamps"]}
    world.switches, world.spent_lines = dict(saved["switches"]), set(saved["spent_lines"])
    world.variables.update(saved["variables"])
