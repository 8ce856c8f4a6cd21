"""Which switches are pressed. ViZDoom does not say, so the use key is followed to the wall that it reaches."""

from logic.wad.level import LOCKED_LINES, Stops
from logic.world.rays import USE_RANGE, crossings
from logic.world.state import Event, WorldState

_SPRINGS_BACK_AFTER = 35
_NEVER = -1
_LOCKS = {special: colour for colour, specials in LOCKED_LINES.items() for special in specials}


def press(switches: dict[int, int], before: WorldState, angle: float, clock: int) -> list[Event]:
    """Adds the line in front of the player to `switches`, which holds the clock at which each springs back.

    It returns the event of a line that is locked.
    """
    level, player, sectors = before.level, before.player, before.sectors.columns
    for _, index, from_front in crossings(level.lines, player.x, player.y, angle, USE_RANGE):
        line = level.lines[index]
        if line["usable"]:
            lock = _LOCKS.get(line["special"]) if level.doom_numbering else None
            if from_front and lock and not any(key.startswith(lock) for key in player.keys):
                return [Event("locked", line=index, text=lock)]
            if from_front:
                switches.setdefault(index, clock + _SPRINGS_BACK_AFTER if line["repeats"] else _NEVER)
            if not level.line_actions["passes_use"][index]:
                break
        sides = sectors[[line["front_sector"], line["back_sector"]]]
        if line["back"] < 0 or sides["ceiling"].min() <= sides["floor"].max() or line["stops"] & Stops.USE:
            break
    return []


def release(switches: dict[int, int], clock: int) -> None:
    for index in [index for index, due in switches.items() if due == clock]:
        del switches[index]
