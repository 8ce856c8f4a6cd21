"""What an agent that has only the state shoots at, with what, and when."""

import itertools
from collections import Counter

from logic.bots.threats import RANGE, Foe, hit_chance
from logic.engines.native.weapons import ammo_of
from logic.rules.animations import Frame
from logic.rules.dice import mean_roll
from logic.rules.schema import Rules
from logic.world.state import WEAPON_SLOTS, Player

_SLEEPER_WITHIN, _DODGED_BEYOND, _ARMS_LENGTH = 700.0, 450.0, 72.0
_PATIENCE = 900  # tics for one foe. After that it is taken to be out of harm's way.
_LONGEST_FIGHT = 600  # tics that a foe may take to kill. One that takes more is run past.
_SWITCH_FOR, _LOYALTY = 1.7, 1.5  # how much better another weapon must be, and another foe more pressing
_TAPS_BEYOND, _MISSILES_HIT_WITHIN = 260.0, 400.0


class Defence:
    def __init__(self, rules: Rules) -> None:
        self._rules, self._tics, self._chosen = rules, Counter[int](), -1
        self._shots_a_tic = {name: _shots_a_tic(weapon.frames["fire"]) for name, weapon in rules.weapons.items()}

    def target(self, player: Player, foes: list[Foe], quarry: int | None) -> Foe | None:
        """Of those that a shot would reach, the one whose death saves the most harm soonest."""

        def urgency(foe: Foe) -> float:
            menace, rate = foe.menace, max(self._rates(player, foe).values())
            tics = foe.kind.health / max(rate, 1e-6)
            within = (RANGE if foe.is_awake else _SLEEPER_WITHIN) if menace.bullets else _DODGED_BEYOND
            is_worth_it = tics < _LONGEST_FIGHT and foe.gap < within
            is_worth_it = (is_worth_it or foe.gap < _ARMS_LENGTH) and self._tics[foe.id] < _PATIENCE
            if not (rate and (is_worth_it or foe.id == quarry)):
                return 0
            harm = 0.5 + float(menace.shot_damage(foe.gap)) + (menace.bite + menace.thrown) * min(96 / foe.gap, 1) ** 2
            return harm / (tics + 20) * (_LOYALTY if foe.id == self._chosen else 1)

        weighed = [(urgency(foe), foe) for foe in foes if foe.is_exposed and foe.gap]
        most, foe = max(weighed, key=lambda each: each[0], default=(0, None))
        if not (most and foe):
            return None
        self._chosen = foe.id
        self._tics[foe.id] += 1
        return foe

    def slot(self, player: Player, foe: Foe | None) -> int:
        """To raise, or 0 if what is in hand will do."""
        if not (foe and player.pose.y < 20):
            return 0
        rates = self._rates(player, foe)
        best = max(rates, key=rates.__getitem__)
        is_better = rates[best] > _SWITCH_FOR * rates.get(player.weapon_kind, 0)
        return WEAPON_SLOTS[best] * (is_better and WEAPON_SLOTS[best] != player.weapon)

    def pulls(self, player: Player, foe: Foe) -> bool:
        """A weapon whose first shot is true is let come to rest between shots at a far foe."""
        weapon = self._rules.weapons.get(player.weapon_kind)
        if not weapon or not self._rates(player, foe).get(weapon.name):
            return False
        return self.is_ready(player) or not (weapon.first_shot_true and foe.gap > _TAPS_BEYOND)

    def is_ready(self, player: Player) -> bool:
        weapon = self._rules.weapons.get(player.weapon_kind)
        return not weapon or any(frame.sprite == player.pose.sprite for frame in weapon.frames["ready"])

    def _rates(self, player: Player, foe: Foe) -> dict[str, float]:
        """The damage a tic that each weapon would do to it."""
        rates = {"fist": 0.0}
        for weapon in filter(None, map(self._rules.weapons.get, player.weapons)):
            ammo = ammo_of(weapon.name)
            if ammo and player.ammo[ammo] < weapon.ammo_per_shot:
                continue
            if weapon.missile:
                missile = self._rules.actors[weapon.missile]
                # A blast can hurt its owner, and the BFG's ammo is better spent.
                is_usable = not missile.blast_radius and weapon.ammo_per_shot == 1
                damage = mean_roll(missile.damage) * is_usable * min(_MISSILES_HIT_WITHIN / foe.gap, 1)
            else:
                chance = float(hit_chance(weapon.spread, foe.kind.radius, foe.gap))
                chance = max(chance, 0.75 * weapon.first_shot_true) * (foe.gap < weapon.range + foe.kind.radius - 8)
                damage = weapon.bullets * mean_roll(weapon.damage) * chance
                damage *= weapon.berserk_factor if player.powers.get("berserk") else 1
            rates[weapon.name] = damage * self._shots_a_tic[weapon.name]
        return rates


def _shots_a_tic(frames: list[Frame]) -> float:
    """With the trigger held."""
    held = list(itertools.takewhile(lambda frame: frame.deed != "refire", frames))
    return sum(frame.deed == "fire" for frame in held) / max(sum(frame.tics for frame in held), 1)
