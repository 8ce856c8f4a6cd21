"""Which glyph goes where on the status bar."""

from dataclasses import dataclass

from logic.wad.art import NO_MATERIAL, Art
from logic.world.camera import HEIGHT, VIEW_HEIGHT, WIDTH
from logic.world.state import AMMO, WorldState

_BIG, _SMALL = "STTNUM", "STYSNUM"
KEY_COLOURS = ("blue", "yellow", "red")
WEAPON_NUMBERS = range(2, 8)
DIGITS = 3 * (3 + 2 * len(AMMO))  # the cells that come first: ammo, health, armour, and the table of ammo
FIELD_OF_CELL = (
    *(field for field in ("ammo", "health", "armor", *["ammo"] * 2 * len(AMMO)) for _ in range(3)),
    *["weapon"] * len(WEAPON_NUMBERS),
    *["keys"] * len(KEY_COLOURS),
)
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
        for slot in WEAPON_NUMBERS:
            self._add(
                f"slot {slot}",
                111 + (slot - 2) % 3 * 12,
                4 + (slot - 2) // 3 * 10,
                [f"STGNUM{slot}", f"{_SMALL}{slot}"],
            )
        for row, colour in enumerate(KEY_COLOURS):
            self._add(f"{colour} key", 239, 3 + 10 * row, ["-", f"STKEYS{row}", f"STKEYS{row + 3}", f"STKEYS{row + 6}"])

    def box(self, cell: Cell) -> tuple[int, int, int, int]:
        """The top, bottom, left and right of all that a cell can show, in pixels of the bar."""
        shapes = self._art.shapes[[glyph for glyph in cell.choices if glyph != NO_MATERIAL] or [NO_MATERIAL]]
        tops, lefts = cell.y - VIEW_HEIGHT - shapes["top"], cell.x - shapes["left"]
        bottom, right = (tops + shapes["height"]).max(), (lefts + shapes["width"]).max()
        return max(tops.min(), 0), min(bottom, HEIGHT - VIEW_HEIGHT), max(lefts.min(), 0), min(right, WIDTH)

    def glyphs(self, state: WorldState) -> list[tuple[int, int, int]]:
        """Material, x and y of everything on the bar, back to front."""
        shown = [
            (cell.choices[choice], cell.x, cell.y) for cell, choice in zip(self.cells, bar_choices(state), strict=True)
        ]
        return [*self.background, *shown, (self._glyph(face_glyph(state)), FACE_COLUMNS.start, VIEW_HEIGHT)]

    def _add_number(self, counter: str, font: str, right: int, y: int) -> None:
        width = int(self._art.shapes["width"][self._glyph(f"{font}0")])
        for place in (3, 2, 1):
            self._add(counter, right - place * width, y, ["-", *(f"{font}{digit}" for digit in range(10))])

    def _add(self, counter: str, x: int, y: int, names: list[str]) -> None:
        self.cells.append(Cell(counter, x, VIEW_HEIGHT + y, tuple(self._glyph(name) for name in names)))

    def _glyph(self, name: str) -> int:
        return self._art.ids.get(("glyph", name), NO_MATERIAL)


def bar_choices(state: WorldState) -> list[int]:
    """Which of its choices each cell of the bar shows. A hidden field's are blank."""
    player = state.player
    numbers = [player.ammo.get(player.ammo_of(player.weapon_kind)), player.health, player.armor]
    numbers += [count[name] for name in AMMO for count in (player.ammo, player.max_ammo)]
    digits = "".join("   " if number is None else f"{min(max(number, 0), 999):3d}" for number in numbers)
    owned = set(map(player.slot_of, player.weapons))
    choices = [
        *(" 0123456789".index(digit) for digit in digits),
        *(int(slot in owned) for slot in WEAPON_NUMBERS),
        *((f"{colour}card" in player.keys) + 2 * (f"{colour}skull" in player.keys) for colour in KEY_COLOURS),
    ]
    return [0 if field in state.hidden else choice for field, choice in zip(FIELD_OF_CELL, choices, strict=True)]


def face_glyph(state: WorldState) -> str:
    """The engine rolls dice for where the face looks, so ours glances to a rhythm of its own."""
    player = state.player
    if player.health <= 0:
        return "STFDEAD0"
    if "invulnerability" in player.powers:
        return "STFGOD0"
    pain = (100 - min(player.health, 100)) * 5 // 101
    return f"STFKILL{pain}" if player.hurt else f"STFST{pain}{(1, 0, 1, 1, 2)[state.clock // _GLANCE_TICS % 5]}"
