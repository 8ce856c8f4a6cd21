"""Which glyph goes where on the status bar."""

from dataclasses import dataclass

from logic.wad.art import NO_MATERIAL, Art
from logic.world.camera import VIEW_HEIGHT
from logic.world.state import AMMO, SLOT_AMMO, WEAPON_SLOTS, WorldState

_BIG, _SMALL = "STTNUM", "STYSNUM"
_KEY_COLOURS = ("blue", "yellow", "red")
_GLANCE_TICS = 17
FACE_COLUMNS = slice(143, 179)


@dataclass(frozen=True)
class Cell:
    """A place on the bar that shows one of a few glyphs, or nothing."""

    counter: str  # what it is part of, such as "health"
    x: int
    y: int
    choices: tuple[int, ...]  # materials


class StatusBar:
    def __init__(self, art: Art) -> None:
        self._art = art
        fixed = (("STBAR", 0, 0), ("STTPRCNT", 90, 3), ("STTPRCNT", 221, 3), ("STARMS", 104, 0))
        self.background = [(self._glyph(name), x, VIEW_HEIGHT + y) for name, x, y in fixed]
        self.cells: list[Cell] = []
        for counter, right in (("ammo", 44), ("health", 90), ("armor", 221)):
            self._add_number(counter, _BIG, right, 3)
        for row, name in enumerate(AMMO):
            self._add_number(name, _SMALL, 288, 5 + 6 * row)
            self._add_number(f"max {name}", _SMALL, 314, 5 + 6 * row)
        for slot in range(2, 8):
            self._add(
                f"slot {slot}",
                111 + (slot - 2) % 3 * 12,
                4 + (slot - 2) // 3 * 10,
                [f"STGNUM{slot}", f"{_SMALL}{slot}"],
            )
        for row, colour in enumerate(_KEY_COLOURS):
            self._add(f"{colour} key", 239, 3 + 10 * row, ["-", f"STKEYS{row}", f"STKEYS{row + 3}", f"STKEYS{row + 6}"])

    def choices(self, state: WorldState) -> list[int]:
        """Which of its choices each cell shows."""
        player = state.player
        numbers = [player.ammo.get(SLOT_AMMO.get(player.weapon, "")), player.health, player.armor]
        numbers += [count[name] for name in AMMO for count in (player.ammo, player.max_ammo)]
        digits = "".join("   " if number is None else f"{min(max(number, 0), 999):3d}" for number in numbers)
        owned = {WEAPON_SLOTS[kind] for kind in player.weapons}
        return [
            *(" 0123456789".index(digit) for digit in digits),
            *(int(slot in owned) for slot in range(2, 8)),
            *((f"{colour}card" in player.keys) + 2 * (f"{colour}skull" in player.keys) for colour in _KEY_COLOURS),
        ]

    def glyphs(self, state: WorldState) -> list[tuple[int, int, int]]:
        """Material, x and y of everything on the bar, back to front."""
        shown = [
            (cell.choices[choice], cell.x, cell.y) for cell, choice in zip(self.cells, self.choices(state), strict=True)
        ]
        return [*self.background, *shown, (self._glyph(_face(state)), FACE_COLUMNS.start, VIEW_HEIGHT)]

    def _add_number(self, counter: str, font: str, right: int, y: int) -> None:
        width = int(self._art.shapes["width"][self._glyph(f"{font}0")])
        for place in (3, 2, 1):
            self._add(counter, right - place * width, y, ["-", *(f"{font}{digit}" for digit in range(10))])

    def _add(self, counter: str, x: int, y: int, names: list[str]) -> None:
        self.cells.append(Cell(counter, x, VIEW_HEIGHT + y, tuple(self._glyph(name) for name in names)))

    def _glyph(self, name: str) -> int:
        return self._art.ids.get(("glyph", name), NO_MATERIAL)


def _face(state: WorldState) -> str:
    """The engine rolls dice for where the face looks, so ours glances to a rhythm of its own."""
    player = state.player
    if player.health <= 0:
        return "STFDEAD0"
    if "invulnerability" in player.powers:
        return "STFGOD0"
    pain = (100 - min(player.health, 100)) * 5 // 101
    return f"STFKILL{pain}" if player.hurt else f"STFST{pain}{(1, 0, 1, 1, 2)[state.clock // _GLANCE_TICS % 5]}"
