"""A world as JSON values, and back. Plain fields are saved by `declared.py`; this adds references and changed rules.

Nothing of pymunk's is kept, since its spaces are built again from these values.
"""

from typing import Any

from logic.engines.native.declared import export_columns, export_fields, read_columns, restore_fields
from logic.engines.native.terrain import Sector
from logic.engines.native.things import Thing
from logic.engines.native.variants import define, set_player_speed
from logic.engines.native.world import World
from logic.world.decor import Decor
from logic.world.edits import read_edit


def export_world(world: World) -> dict[str, Any]:
    things = world.things.values()
    return {
        **export_fields(world),
        **export_fields(world.terrain),
        "sectors": export_columns(Sector, world.terrain.sectors),
        "things": export_columns(Thing, things),
        "links": [
            [t.kind.name, t.frame.animation, t.frame.index, t.sector.index, [each.index for each in t.touching]]
            for t in things
        ],
        "variants": [edit.model_dump(exclude_none=True) for edit in world.variants.values()],
        "speed": world.rules.player.speed,
        "decor": world.decor.to_dict(),
    }


def restore_world(world: World, saved: dict[str, Any]) -> None:
    """Fills a world that is still empty."""
    terrain, sectors = world.terrain, world.terrain.sectors
    for edit in saved.get("variants", ()):
        define(world, read_edit(edit))
    set_player_speed(world, saved.get("speed", world.rules.player.speed))
    world.decor = Decor.from_dict(saved.get("decor"), world.level.sizes)
    restore_fields(world, saved)
    restore_fields(terrain, saved)
    for sector, values in zip(sectors, read_columns(Sector, saved["sectors"]), strict=True):
        for name, value in values.items():
            setattr(sector, name, value)
        terrain.publish(sector)
    for index, flats in terrain.flats.items():
        terrain.cover(sectors[index], *flats)
    for links, values in zip(saved["links"], read_columns(Thing, saved["things"]), strict=True):
        name, animation, index, sector, touching = links
        kind, touched = world.kind(name), tuple(sectors[each] for each in touching)
        frame = kind.frames[animation][index]
        world.admit(Thing(kind=kind, frame=frame, sector=sectors[sector], touching=touched, **values))
