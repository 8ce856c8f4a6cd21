"""Chooses the target, the weapon and the moment to fire, for an agent that sees only states."""

import itertools
from collections import Counter

from logic.bots.threats import RANGE, Enemy, hit_chance
from logic.rules.animations import Frame
from logic.rules.dice import mean_roll
from logic.rules.schema import Rules
from logic.world.state import Player

_SLEEPER_WITHIN, _DODGED_BEYOND, _ARMS_LENGTH = 700.0, 450.0, 72.0
_PATIENCE = 900  # tics for one enemy. After that it is taken to be out of harm's way.
_MAX_KILL_TICS = 600  # tics that an enemy may take to kill. One that takes more is run past.
_SWITCH_FOR, _RETARGET_FOR = 1.7, 1.5  # how much better another weapon must be, and another enemy more pressing
_TAPS_BEYOND, _MISSILES_HIT_WITHIN = 260.0, 400.0


class Targeting:
    """Ranks enemies by the damage that killing them saves, and weapons by their damage a tic."""

    def __init__(self, rules: Rules) -> None:
        self._rules, self._tics, self._chosen = rules, Counter[int](), -1
        self._shots_a_tic = {name: _shots_a_tic(weapon.frames["fire"]) for name, weapon in rules.weapons.items()}

    def target(self, player: Player, enemies: list[Enemy], target_id: int | None) -> Enemy | None:
        """Of the enemies that a shot would reach, returns the one whose death saves the most damage soonest."""

        def urgency(enemy: Enemy) -> float:
            profile, rate = enemy.profile, max(self._rates(player, enemy).values())
            tics = enemy.kind.health / max(rate, 1e-6)
            within = (RANGE if enemy.is_awake else _SLEEPER_WITHIN) if profile.bullets else _DODGED_BEYOND
            is_worth_it = tics < _MAX_KILL_TICS and enemy.gap < within
            is_worth_it = (is_worth_it or enemy.gap < _ARMS_LENGTH) and self._tics[enemy.id] < _PATIENCE
            if not (rate and (is_worth_it or enemy.id == target_id)):
                return 0
            harm = (
                0.5
                + float(profile.shot_damage(enemy.gap))
                + (profile.bite + profile.thrown) * min(96 / enemy.gap, 1) ** 2
            )
            return harm / (tics + 20) * (_RETARGET_FOR if enemy.id == self._chosen else 1)

        weighed = [(urgency(enemy), enemy) for enemy in enemies if enemy.is_exposed and enemy.gap]
        most, enemy = max(weighed, key=lambda each: each[0], default=(0, None))
        if not (most and enemy):
            return None
        self._chosen = enemy.id
        self._tics[enemy.id] += 1
        return enemy

    def slot(self, player: Player, enemy: Enemy | None) -> int:
        """Returns the weapon slot to switch to, or 0 to keep the weapon in hand."""
        if not (enemy and player.pose.y < 20):
            return 0
        rates = self._rates(player, enemy)
        best = max(rates, key=rates.__getitem__)
        is_better = rates[best] > _SWITCH_FOR * rates.get(player.weapon_kind, 0)
        return player.slot_of(best) * (is_better and player.slot_of(best) != player.weapon)

    def should_fire(self, player: Player, enemy: Enemy) -> bool:
        """Whether to fire. At a far enemy, a weapon whose first shot is accurate is fired one shot at a time."""
        weapon = self._rules.weapons.get(player.weapon_kind)
        if not weapon or not self._rates(player, enemy).get(weapon.name):
            return False
        return self.is_ready(player) or not (weapon.first_shot_true and enemy.gap > _TAPS_BEYOND)

    def is_ready(self, player: Player) -> bool:
        weapon = self._rules.weapons.get(player.weapon_kind)
        return not weapon or any(frame.sprite == player.pose.sprite for frame in weapon.frames["ready"])

    def _rates(self, player: Player, enemy: Enemy) -> dict[str, float]:
        """The damage a tic that each weapon would do to it."""
        rates = {"fist": 0.0}
        for weapon in filter(None, map(self._rules.weapons.get, player.weapons)):
            ammo = weapon.ammo
            if ammo and player.ammo[ammo] < weapon.ammo_per_shot:
                continue
            if weapon.missile:
                missile = self._rules.actors[weapon.missile]
                # A blast can hurt its owner, and the BFG's ammo is better spent.
                is_usable = not missile.blast_radius and weapon.ammo_per_shot == 1
                damage = mean_roll(missile.damage) * is_usable * min(_MISSILES_HIT_WITHIN / enemy.gap, 1)
            else:
                chance = float(hit_chance(weapon.spread, enemy.kind.radius, enemy.gap))
                chance = max(chance, 0.75 * weapon.first_shot_true) * (enemy.gap < weapon.range + enemy.kind.radius - 8)
                damage = weapon.bullets * mean_roll(weapon.damage) * chance
                damage *= weapon.berserk_factor if player.powers.get("berserk") else 1
            rates[weapon.name] = damage * self._shots_a_tic[weapon.name]
        return rates


def _shots_a_tic(frames: list[Frame]) -> float:
    """With the trigger held."""
    held = list(itertools.takewhile(lambda frame: frame.action != "refire", frames))
    return sum(frame.action == "fire" for frame in held) / max(sum(frame.tics for frame in held), 1)
