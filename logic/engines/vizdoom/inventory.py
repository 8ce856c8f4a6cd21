"""Keys, weapons and power-ups, which ViZDoom has no variables for.

A pickup is known at once, because the item vanishes beside the player. The console's `printinv` answers a tic later,
and is the authority: it also catches what a map's scripts give and take.
"""

import re
from dataclasses import dataclass, field

from logic.world.state import AMMO, KEYS, WEAPON_SLOTS, Player

_AMMO_ITEMS = dict(zip(AMMO, ("clip", "shell", "rocketammo", "cell"), strict=True))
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

    @property
    def max_ammo(self) -> dict[str, int]:
        return {name: capacity * (2 if self.backpack else 1) for name, capacity in _CAPACITY.items()}

    def read_listing(self, notices: str) -> None:
        """Takes over what `printinv` printed, which was true before this tic."""
        items = set(re.findall(r"^(\w+) #\d+ \(", notices.lower(), re.MULTILINE))
        if "basicarmor" not in items:  # every listing has this entry
            return
        self.weapons = [name for name in WEAPON_SLOTS if name in items]
        self.keys = [name for name in KEYS if name in items]
        self.backpack = "backpack" in items
        self.powers = {
            power: self.powers.get(power, tics) for power, name, tics in _POWER_ITEMS.values() if name in items
        }

    def pass_tic(self, damage: int, armor: int) -> None:
        self.powers = {power: tics + (1 if power == "berserk" else -1) for power, tics in self.powers.items()}
        self.powers = {power: tics for power, tics in self.powers.items() if tics > 0}
        self.hurt = min(max(self.hurt - 1, 0) + damage, _MAX_HURT)
        self.bonus = max(self.bonus - 1, 0)
        self.armor_class = max(self.armor_class, 1) if armor else 0

    def pick_up(self, item: str) -> None:
        self.bonus = _BONUS_TICS
        self.receive(item)

    def receive(self, item: str) -> None:
        self.weapons = [name for name in WEAPON_SLOTS if name == item or name in self.weapons]
        self.keys = [name for name in KEYS if name == item or name in self.keys]
        self.backpack |= item == "backpack"
        self.armor_class = _ARMOR_CLASSES.get(item, self.armor_class)
        if item in _POWER_ITEMS:
            power, _, tics = _POWER_ITEMS[item]
            self.powers[power] = tics


def carrying_commands(player: Player) -> list[str]:
    """Console commands that give a fresh player what `player` takes through an exit: all but keys and power-ups."""
    commands = [f"give {weapon}" for weapon in player.weapons]
    if player.max_ammo["bullets"] > _CAPACITY["bullets"]:
        commands.append("give backpack")
    # Some skills double what is given and none what is taken, so each counter is filled and then cut down.
    for name, item in _AMMO_ITEMS.items():
        commands += [f"give {item} {_CAPACITY[name]}"] * 2  # a gift is capped at the capacity without a backpack
        commands += _take(item, player.max_ammo[name] - player.ammo[name])
    commands += ["give soulsphere", *_take("health", 200 - player.health)]
    if player.armor:
        commands += ["give bluearmor"] if player.armor_class == 2 else ["give greenarmor", "give armorbonus 100"]
        commands += _take("basicarmor", 200 - player.armor)
    return [*commands, f"use {player.weapon_kind}"]


def _take(item: str, amount: int) -> list[str]:
    return [f"take {item} {amount}"] if amount > 0 else []
