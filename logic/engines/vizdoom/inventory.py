"""Keys, weapons and power-ups, which ViZDoom has no variables for.

A pickup is known at once, because the item vanishes beside the player. The console's `printinv` answers a tic later,
and is the authority: it also catches what a map's scripts give and take.
"""

import re
from dataclasses import dataclass, field

from logic.wad.mod.actors import Definitions, Kind
from logic.world.state import AMMO, KEYS, WEAPON_SLOTS, Player

_AMMO_ITEMS = dict(zip(AMMO, ("clip", "shell", "rocketammo", "cell"), strict=True))
_AMMO_NAMES = {item: name for name, item in _AMMO_ITEMS.items()}
_CAPACITY = dict(zip(AMMO, (200, 50, 50, 300), strict=True))
# item: power, its name in the inventory, and its timer's first value
_POWER_ITEMS = {
    "invulnerabilitysphere": ("invulnerability", "powerinvulnerable", 1050),
    "berserk": ("berserk", "powerstrength", 1),
    "blursphere": ("invisibility", "powerinvisibility", 2100),
    "radsuit": ("radiationsuit", "powerironfeet", 2100),
    "infrared": ("lightamp", "powerlightamp", 4200),
}
_ARMOR_CLASSES = {"greenarmor": 1, "bluearmor": 2, "megasphere": 2}
_LISTED = re.compile(r"^(\w+) #\d+ \((-?\d+)/(-?\d+)\)", re.MULTILINE | re.ASCII)
_BONUS_TICS = 6
_MAX_HURT = 100


@dataclass
class Inventory:
    """The tracked estimate of what the player holds."""

    weapons: list[str] = field(default_factory=lambda: ["fist", "pistol"])
    keys: list[str] = field(default_factory=list)
    powers: dict[str, int] = field(default_factory=dict)
    backpack: bool = False
    armor_class: int = 0
    hurt: int = 0
    bonus: int = 0
    listed_ammo: dict[str, list[int]] = field(default_factory=dict)  # how much, and how much at most

    @property
    def max_ammo(self) -> dict[str, int]:
        usual = {name: capacity * (2 if self.backpack else 1) for name, capacity in _CAPACITY.items()}
        return usual | {name: most for name, (_, most) in self.listed_ammo.items()}

    def read_listing(self, notices: str, definitions: Definitions) -> None:
        """Takes over what `printinv` printed, which was true before this tic."""
        listed = {name: [int(count), int(most)] for name, count, most in _LISTED.findall(notices.lower())}
        if "hexenarmor" not in listed:  # every listing has this entry, even once a script has taken all else away
            return
        kinds = [definitions.kind(name) for name in sorted(listed)]
        items = {name for kind in kinds for name in (kind.name, *kind.ancestors)}
        self.weapons = _in_order([kind.name for kind in kinds if kind.is_a("weapon")])
        self.keys, self.backpack = [name for name in KEYS if name in items], "backpackitem" in items
        self.listed_ammo = {ammo_name(kind): listed[kind.name] for kind in kinds if kind.is_a("ammo")}
        self.powers = {
            power: self.powers.get(power, tics) for power, name, tics in _POWER_ITEMS.values() if name in items
        }

    def pass_tic(self, damage: int, armor: int) -> None:
        self.powers = {power: tics + (1 if power == "berserk" else -1) for power, tics in self.powers.items()}
        self.powers = {power: tics for power, tics in self.powers.items() if tics > 0}
        self.hurt = min(max(self.hurt - 1, 0) + damage, _MAX_HURT)
        self.bonus = max(self.bonus - 1, 0)
        self.armor_class = max(self.armor_class, 1) if armor else 0

    def pick_up(self, item: Kind) -> None:
        self.bonus = _BONUS_TICS
        self.receive(item)

    def receive(self, item: Kind) -> None:
        if item.is_a("weapon") and not item.is_a("weapongiver"):
            self.weapons = _in_order([*self.weapons, item.name])
        self.keys = [name for name in KEYS if item.is_a(name) or name in self.keys]
        if item.is_a("backpackitem") and not self.backpack:
            self.backpack = True
            self.listed_ammo = {name: held for name, held in self.listed_ammo.items() if name not in AMMO}
        for name in (*item.ancestors, item.name):
            self.armor_class = _ARMOR_CLASSES.get(name, self.armor_class)
            if name in _POWER_ITEMS:
                power, _, tics = _POWER_ITEMS[name]
                self.powers[power] = tics


def ammo_name(kind: Kind) -> str:
    """A key of a player's `ammo`. A box of bullets inherits from the clip, and adds to the same count."""
    line = (*kind.ancestors, kind.name)
    base = line[line.index("ammo") + 1] if "ammo" in kind.ancestors else ""
    return _AMMO_NAMES.get(base, base)


def _in_order(weapons: list[str]) -> list[str]:
    return [name for name in WEAPON_SLOTS if name in weapons] + sorted({*weapons} - WEAPON_SLOTS.keys())


def carrying_commands(player: Player) -> list[str]:
    """Console commands that give a fresh player what `player` takes through an exit: all but keys and power-ups."""
    commands = [f"give {weapon}" for weapon in player.weapons]
    commands += [f"take {weapon}" for weapon in Inventory().weapons if weapon not in player.weapons]
    if player.max_ammo["bullets"] > _CAPACITY["bullets"]:
        commands.append("give backpack")
    # Some skills double what is given and none what is taken, so each counter is filled and then cut down.
    for name in player.ammo:
        item, gift = _AMMO_ITEMS.get(name, name), max(_CAPACITY.get(name, 0), (player.max_ammo[name] + 1) // 2)
        commands += [f"give {item} {gift}"] * 2  # a gift is capped at the capacity without a backpack
        commands += _take(item, player.max_ammo[name] - player.ammo[name])
    commands += ["give soulsphere", *_take("health", 200 - player.health)]
    if player.armor:
        commands += ["give bluearmor"] if player.armor_class == 2 else ["give greenarmor", "give armorbonus 100"]
        commands += _take("basicarmor", 200 - player.armor)
    return [*commands, f"use {player.weapon_kind}"] if player.weapon_kind else commands


def _take(item: str, amount: int) -> list[str]:
    return [f"take {item} {amount}"] if amount > 0 else []
