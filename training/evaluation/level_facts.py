"""Measures a map from its WAD alone, by the same code whether a person or the generator made it."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from logic.check.ammo import weigh_ammo
from logic.check.exits import Finding
from logic.engines.native.lines import special_of
from logic.engines.native.world import World
from logic.language.names import KEY_COLOURS
from logic.wad.level import LOCKED_LINES

Facts = Counter[str]  # a kind's name gives its count, and what is absent is 0
Mask = NDArray[np.bool_]
_LEAST_BLOCK = 192**2  # square map units. To walk round anything smaller is to pass a pillar, and not to take a loop.
_ROOM_CLEARANCE, _NARROW = 60, 32  # map units from the player's side to the nearest wall
_LIQUIDS = {"lava": "LAVA", "slime": "NUKAGE", "blood": "BLOOD", "water": "FWATER"}
_FLICKERING = (1, 2, 3, 12, 13, 17)


def measure_level(world: World, finding: Finding) -> Facts:
    """Floors are those that the player can reach, and things are those of the world's skill."""
    facts = _floors(world, finding) | _machinery(world) | _things(world, finding)
    return Counter(facts | _ground(world, finding))  # type: ignore[arg-type]


def _floors(world: World, finding: Finding) -> dict[str, float]:
    sectors, under = world.terrain.sectors, finding.grid.sector_of[finding.reached]
    areas = np.bincount(under[under >= 0], minlength=len(sectors))
    trodden = [each for each in sectors if areas[each.index]]
    floors, start = [each.floor for each in trodden], world.terrain.sector_at(world.player.x, world.player.y)
    end = sectors[finding.grid.sector_of[finding.legs[-1].cells[-1]]] if finding.legs else start
    steps = [abs(line.front.floor - line.back.floor) for line in world.terrain.lines if line.back]
    return {
        "height_range": max(floors) - min(floors),
        "floor_heights": len(set(floors)),
        "climb": end.floor - start.floor if start and end else 0,
        "steps": sum(8 < step <= 24 for step in steps),
        "secrets": sum(each.is_secret for each in sectors),
        "light": float(np.average([each.light for each in sectors], weights=areas)),
        "sky": float(np.average([each.is_outdoors for each in sectors], weights=areas)),
        "headroom": float(np.average([each.ceiling - each.floor for each in sectors], weights=areas)),
        "flickering": int(np.isin(world.level.sector_specials, _FLICKERING).sum()),
    } | {name: sum(each.floor_flat.startswith(flat) for each in sectors) for name, flat in _LIQUIDS.items()}


def _ground(world: World, finding: Finding) -> dict[str, float]:
    _, _, pitch, columns, rows = finding.grid.lattice
    reached = finding.reached.reshape(rows, columns)
    blocks = ndimage.label(~reached, np.ones((3, 3)))[0]  # the first is the outside
    is_small = np.bincount(blocks.ravel()) * pitch**2 < _LEAST_BLOCK
    ground = reached | is_small[blocks]
    clearance = ndimage.distance_transform_edt(ground) * pitch
    rooms = ndimage.label(clearance > _ROOM_CLEARANCE)[0]
    route = np.concatenate([leg.cells for leg in finding.legs] or [np.zeros(1, int)])
    things = [each for each in world.things.values() if each.kind.monster or each.kind.gives]
    nearest = rooms[tuple(ndimage.distance_transform_edt(rooms == 0, return_distances=False, return_indices=True))]
    homes = nearest.ravel()[finding.grid.nearest(np.array([(each.x, each.y) for each in things]).reshape(-1, 2))]
    places = {nearest.ravel()[route[-1]]: "at_end", nearest.ravel()[route[0]]: "at_start"}
    placed = Counter(f"{each.kind.name}_{places[at]}" for each, at in zip(things, homes, strict=True) if at in places)
    return (
        dict(placed)
        | {
            "loops": int((~is_small[2:]).sum()),
            "rooms": int(rooms.max()),
            "area": float(reached.sum() * pitch**2 / 1e6),  # millions of square map units
            "widest": float(2 * clearance.max()),
            "last_room_width": float(2 * clearance[nearest == nearest.ravel()[route[-1]]].max()),
            "narrow": float((clearance.ravel()[route] <= _NARROW).mean()),  # of the route
            "obstacles": int(is_small[2:].sum()),
        }
    )


def _machinery(world: World) -> dict[str, float]:
    doors, lifts, level = set(), set(), world.level
    for line in world.terrain.lines:
        if special := special_of(world, line):
            moved = {each.index for each in world.terrain.tagged.get(line.tag, ()) if line.tag}
            if "lift" in special.does:
                lifts |= moved
            elif "door" in special.does:
                doors |= moved or ({line.back.index} if line.back else set())
    locks = {f"{hue}_locks": int(np.isin(level.lines["special"], LOCKED_LINES[hue]).any()) for hue in KEY_COLOURS}
    slanted = [bool(line.dx and line.dy) for line in world.terrain.lines if not line.back]
    return locks | {"doors": len(doors), "lifts": len(lifts), "slanted_walls": float(np.mean(slanted))}


def _things(world: World, finding: Finding) -> dict[str, float]:
    things, balance = list(world.things.values()), weigh_ammo(world, finding.lost_items)
    gifts = [each.kind.gives for each in things if each.kind.gives]
    hidden = [each for each in things if getattr(world.terrain.sector_at(each.x, each.y), "is_secret", False)]
    healing = sum(gift.health for gift in gifts)
    return {
        **Counter(each.kind.name for each in things),
        **Counter(f"{each.kind.name}_in_secret" for each in hidden),
        **Counter(f"{hue}_keys" for hue in KEY_COLOURS for gift in gifts if (gift.key or "").startswith(hue)),
        "keys": sum(bool(gift.key) for gift in gifts),
        "weapons": len({gift.weapon for gift in gifts if gift.weapon}),
        "armor": sum(gift.armor >= 100 for gift in gifts),
        "monsters": balance.monsters,
        "monster_kinds": len({each.kind.name for each in things if each.kind.monster}),
        "strongest": max((each.kind.health for each in things if each.kind.monster), default=0),
        "healing": healing,
        "ammo_ratio": balance.damage / max(balance.health, 1),
        "healing_ratio": healing / max(balance.health, 1),
    }
