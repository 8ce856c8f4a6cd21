"""A level's doors, as a player would count them."""

from dataclasses import dataclass

from logic.engines.native.effects import height_named
from logic.engines.native.lines import sectors_of
from logic.engines.native.terrain import Line, Sector
from logic.engines.native.world import World
from logic.io.errors import UserError
from logic.world.rays import BODY_HEIGHT

_LINTEL = 4.0  # of an open door that still shows


@dataclass(frozen=True)
class Door:
    """A door's sector, the lines that open it, and each line's lock."""

    sector: Sector
    openers: list[Line]
    locks: list[str]  # of those lines, such as red or redskull

    @property
    def is_open(self) -> bool:
        return self.sector.ceiling - self.sector.floor >= BODY_HEIGHT

    @property
    def place(self) -> tuple[float, float]:
        lines = self.sector.lines
        return sum(line.x + line.dx / 2 for line in lines) / len(lines), sum(
            line.y + line.dy / 2 for line in lines
        ) / len(lines)

    def open_height(self, world: World) -> float:
        return max(height_named(world, self.sector, "lowest_ceiling") - _LINTEL, self.sector.floor)


def find_doors(world: World, colour: str = "") -> list[Door]:
    """The sectors that some line opens to the ceilings around them. A `colour` picks those that its key unlocks."""
    doors: dict[Sector, Door] = {}
    for index, special in world.specials.items():
        effect, line = world.effects[special.does], world.terrain.lines[index]
        if special.player and effect.type == "ceiling" and effect.path[0] == ("lowest_ceiling", -_LINTEL):
            for sector in (each for each in sectors_of(world, line, special) if each.lines):
                door = doors.setdefault(sector, Door(sector, [], []))
                door.openers.append(line)
                door.locks.append(special.lock)
    if not (found := [door for door in doors.values() if any(lock.startswith(colour) for lock in door.locks)]):
        raise UserError(f"{world.level.name} has no {f'{colour} door'.strip()}.")
    return found
