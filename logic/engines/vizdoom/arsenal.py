"""Which weapon is in which slot, and what each fires. ViZDoom's variables go by slot, and a mod can fill them anew."""

from collections.abc import Callable, Collection, Iterable

from logic.engines.vizdoom.inventory import Inventory, ammo_name
from logic.wad.mod.actors import Definitions, Kind
from logic.world.state import AMMO, SLOT_AMMO, WEAPON_SLOTS

_NO_SLOT = -1  # as ViZDoom gives it


class Arsenal:
    """For one class of player."""

    def __init__(self, definitions: Definitions, player: Kind) -> None:
        self.player, self._definitions, self._slots = player.name, definitions, definitions.weapon_slots(player)
        by_slot = {slot: {self._ammo(name) for name, own in self._slots.items() if own == slot} for slot in range(10)}
        # A slot's variable tells of one ammo, so it is believed only where all the slot's weapons fire the same.
        self._variables = {
            ammo: f"AMMO{slot}" for slot in range(9, -1, -1) for ammo in by_slot[slot] if len(by_slot[slot]) == 1
        }

    def holds(self, weapons: Iterable[str], slot: int) -> bool:
        return slot == _NO_SLOT or any(self._slots.get(name) == slot for name in weapons)

    def in_hand(self, weapons: Collection[str], slot: int) -> list[str]:
        """The weapons that it may be, when ViZDoom says which slot is in use."""
        owned = [name for name in weapons if self._slots.get(name, _NO_SLOT) == slot]
        return owned or [name for name, own in self._slots.items() if own == slot != _NO_SLOT]

    def count_ammo(self, inventory: Inventory, number: Callable[[str], float], in_hand: list[str]) -> dict[str, int]:
        """From ViZDoom's variables where they tell, and otherwise from the last listing."""
        counts = dict.fromkeys(AMMO, 0) | {name: count for name, (count, _) in inventory.listed_ammo.items()}
        counts |= {name: int(number(variable)) for name, variable in self._variables.items() if name in counts}
        if len(used := {*map(self._ammo, in_hand)}) == 1 and used <= counts.keys() - self._variables.keys():
            counts[used.pop()] = max(int(number("SELECTED_WEAPON_AMMO")), 0)
        return counts

    def used_by(self, weapons: Iterable[str], counts: Collection[str]) -> set[str]:
        return {ammo for ammo in map(self._ammo, weapons) if ammo in counts}

    def unusual(self, weapons: Iterable[str]) -> dict[str, tuple[int, str]]:
        """The slot and the ammo of those that are not as Doom has them."""
        own = {name: (self._slots.get(name, _NO_SLOT), self._ammo(name)) for name in weapons}
        usual = {name: (slot, SLOT_AMMO.get(slot, "")) for name, slot in WEAPON_SLOTS.items()}
        return {name: arms for name, arms in own.items() if arms != usual.get(name)}

    def _ammo(self, weapon: str) -> str:
        properties = self._definitions.kind(weapon).properties
        return ammo_name(
            self._definitions.kind(properties.get("weapon.ammotype1") or properties.get("weapon.ammotype", ""))
        )
