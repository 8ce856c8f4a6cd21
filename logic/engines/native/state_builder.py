"""Makes a `WorldState` of the world. Only the things that have changed are packed again."""

import math
import struct

import numpy as np

from logic.engines.native.display import Display
from logic.engines.native.player import eye_z
from logic.engines.native.things import PLAYER, Thing
from logic.engines.native.weapons import frame_of
from logic.engines.native.world import World
from logic.world.state import (
    ACTOR,
    KEYS,
    SLOT_AMMO,
    UNKNOWN_HEALTH,
    WEAPON_SLOTS,
    Actor,
    Player,
    Sector,
    Style,
    Table,
    WeaponPose,
    WorldState,
)

_ROW = struct.Struct("<i32s4d?i??i8s?B")  # ACTOR
_STYLES = {style.name.lower(): int(style) for style in Style}


class StateBuilder:
    """Builds each tic's `WorldState`, and caches the packed row of each actor."""

    def __init__(self, world: World, display: Display) -> None:
        self._world, self._display, self._own_weapons = world, display, _own_weapons(world)
        self._rows: dict[int, bytes] = {}  # in order of id, since a new thing has the highest
        self._kinds = 0  # how many there were when their sizes and tints were noted

    def state(self, events: tuple) -> WorldState:
        world, rows = self._world, self._rows
        if len(kinds := world.rules.actors) != self._kinds:
            self._scales = {name: kind.scale for name, kind in kinds.items() if kind.scale != 1}
            self._tints, self._kinds = {name: kind.tint for name, kind in kinds.items() if kind.tint}, len(kinds)
        for thing in world.changed:
            if thing.gone or thing.id == PLAYER:
                rows.pop(thing.id, None)
            else:
                rows[thing.id] = _row(thing)
        world.changed.clear()
        actors = Table(np.frombuffer(b"".join(rows.values()), ACTOR), Actor)
        columns = world.terrain.columns
        sectors = Table(np.frombuffer(columns.tobytes(), columns.dtype), Sector)
        return WorldState(
            *(world.level, world.tic, world.clock, world.outcome, _player(world, self._own_weapons), actors, sectors),
            *(tuple(world.switches), events, world.kills, world.items, world.secrets),
            *(world.variables, world.terrain.flats, self._scales, world.terrain.walls),
            *(self._tints, world.decor),
            scrolled=world.scrolled,
            message=self._display.message(),
            hud=self._display.gauges(),
        )


def _row(thing: Thing) -> bytes:
    kind, frame = thing.kind, thing.frame
    return _ROW.pack(
        *(thing.id, kind.name.encode(), thing.x, thing.y, thing.z, thing.angle),
        *(not thing.dead, thing.health if kind.shootable else UNKNOWN_HEALTH, kind.monster, kind.gives is not None),
        *(thing.sector.index, frame.sprite.encode(), frame.lit, _STYLES[kind.style]),
    )


def _own_weapons(world: World) -> dict[str, tuple[int, str]]:
    usual = {name: (slot, SLOT_AMMO.get(slot, "")) for name, slot in WEAPON_SLOTS.items()}
    return {
        name: own for name, each in world.rules.weapons.items() if (own := (each.slot, each.ammo)) != usual.get(name)
    }


def _player(world: World, own_weapons: dict[str, tuple[int, str]]) -> Player:
    body, status = world.player, world.status
    return Player(
        *(body.x, body.y, body.z, body.angle, eye_z(world), body.sector.index),
        *(body.health, status.armor, status.armor_class, status.ammo, world.max_ammo),
        weapon=world.rules.weapons[status.weapon].slot,
        weapon_kind=status.weapon,
        weapons=tuple([name for name in world.rules.weapons if name in status.weapons]),
        keys=tuple([name for name in KEYS if name in status.keys]),
        powers=status.powers,
        pose=_pose(world),
        hurt=status.hurt,
        bonus=status.bonus,
        own_weapons=own_weapons,
    )


def _pose(world: World) -> WeaponPose:
    status = world.status
    gun, flash = frame_of(world, status.gun), frame_of(world, status.flash)
    phase = math.tau * world.clock / world.rules.view.sway_tics
    sway = status.bob * status.is_ready
    x, y = sway * math.cos(phase), status.lowered + sway * abs(math.sin(phase))
    return WeaponPose(gun.sprite if gun else "", flash.sprite if flash else "", x + 0.0, float(y), status.glow)
