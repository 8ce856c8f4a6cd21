"""Places weapons, ammo, health and armour in step with the monsters that they are needed for."""

from collections import Counter
from random import Random

from logic.generate.blueprint import ALL_SKILLS
from logic.generate.layout import Layout
from logic.generate.monsters import HARD_ONLY, Foe
from logic.generate.placing import Placer
from logic.generate.spec import LevelSpec
from logic.io.errors import UserError
from logic.language.names import spoken
from logic.rules.dice import mean_roll

# Each weapon is given once the monsters so far have this much health, or one of them has a quarter of it.
_WEAPONS = {"shotgun": 0, "chaingun": 1200, "supershotgun": 2400, "rocketlauncher": 4000, "plasmarifle": 12_000}
_PACKS = {
    "bullets": ("clipbox", "clip"),
    "shells": ("shellbox", "shell"),
    "rockets": ("rocketbox", "rocketammo"),
    "cells": ("cellpack", "cell"),
}
_PRIZES = ("soulsphere", "bluearmor", "berserk", "backpack", "blursphere", "megasphere")
_START_BULLETS = 50
_HEALING = 0.07  # health to pick up, for each point of the monsters'


class Supplier:
    """Stocks a level. It counts the rounds on offer at the middle skill, as `check` does."""

    def __init__(self, layout: Layout, spec: LevelSpec, placer: Placer, random: Random) -> None:
        self._layout, self._spec, self._placer, self._random = layout, spec, placer, random
        self._kinds, self._named = placer.rules.actors, {order.kind for order in spec.items}
        self._banned = {order.kind for order in spec.items if order.count == 0}
        self._rounds, self._weapons = Counter({"bullets": float(_START_BULLETS)}), ["pistol"]

    def stock(self, foes: list[Foe]) -> None:
        stages, medium = range(len(self._layout.rooms)), [foe for foe in foes if 3 in foe.skills]
        self._place_orders()
        self._place_prizes()
        for foe in medium:
            if drop := self._kinds[foe.kind].drops:
                self._count(drop, self._placer.rules.player.dropped_ammo)
        self._place_weapons(medium)
        self._place_ammo(medium, ALL_SKILLS, self._damage())
        self._place_ammo([foe for foe in foes if foe.skills == HARD_ONLY], HARD_ONLY, 0)
        owed = 20 * self._spec.health * bool(foes or self._spec.health > 1)
        for stage in stages:
            owed += _HEALING * self._spec.health * self._health_of([foe for foe in medium if foe.stage == stage])
            while owed >= 10 and (kits := self._allowed("stimpack", *["medikit"] * 2 * (owed >= 25))):
                self._put(kit := self._random.choice(kits), stage)
                owed -= 25 if kit == "medikit" else 10
        armor = min(len(medium) // 8, 1 + len(medium) // 60) if self._spec.armor is None else self._spec.armor
        for number in range(armor * bool(vests := self._allowed("greenarmor", "bluearmor"))):
            self._put(vests[0], (1 + number * len(stages) // armor) % len(stages))

    def _place_orders(self) -> None:
        layout, secrets = self._layout, self._layout.secrets
        for number, order in enumerate(self._spec.items):
            gives = self._kinds[order.kind].gives
            for _ in range(order.count if order.count is not None else 1 if gives and gives.weapon else 6):
                places = {"start": layout.rooms[:1], "end": layout.rooms[-1:], "secret": secrets[number:] + secrets}
                anywhere = self._random.sample(layout.rooms, len(layout.rooms))
                # The ammo is counted on from the start, so a weapon comes early.
                rooms = places.get(order.place, layout.rooms if gives and gives.weapon else anywhere)
                if not self._placer.put(order.kind, rooms):
                    raise UserError(f"There is no room for all of the {spoken(order.kind)}s. Ask for fewer.")
                self._count(order.kind)

    def _place_prizes(self) -> None:
        spec, prizes = self._spec, [each for each in _PRIZES if each not in self._named]
        prizes = [each for each in prizes if spec.health >= 1 or not getattr(self._kinds[each].gives, "health", 0)]
        prizes = [each for each in prizes if spec.armor != 0 or not getattr(self._kinds[each].gives, "armor", 0)]
        for secret, prize in zip(self._layout.secrets, self._random.sample(prizes, len(prizes)) * 12, strict=False):
            if self._placer.put(prize, [secret]):
                self._count(prize)

    def _place_weapons(self, foes: list[Foe]) -> None:
        for weapon, need in _WEAPONS.items():
            if weapon in self._named or not self._spec.has_other_weapons:
                continue
            for stage in range(len(self._layout.rooms)):
                met = [foe for foe in foes if foe.stage <= stage]
                strongest = max((self._kinds[foe.kind].health for foe in met), default=0)
                if max(self._health_of(met), 4 * strongest) >= need * (2 if self._spec.ammo < 2 else 1):
                    self._put(weapon, max(stage - 1, 0))
                    break

    def _place_ammo(self, foes: list[Foe], skills: range, given: float) -> None:
        """What the start, the weapons and the drops do not give is shared out by the health of each room's monsters."""
        total, owed = self._health_of(foes), 0.0
        lacking = self._spec.ammo * total - given
        for stage in sorted({foe.stage for foe in foes}) if lacking > 0 else ():
            owed += lacking * self._health_of([foe for foe in foes if foe.stage == stage]) / total
            while owed > 0:
                ammo = (
                    self._placer.rules.weapons[self._random.choice(self._weapons[1:] or self._weapons)].ammo
                    or "bullets"
                )
                packs = self._allowed(*_PACKS[ammo]) or list(_PACKS[ammo])
                worths = {pack: self._worth(pack, ammo) for pack in packs}
                pack = next((pack for pack in packs if worths[pack] <= 2 * owed), packs[-1])
                self._put(pack, max(stage - self._random.randint(0, 1), 0), skills)
                owed -= worths[pack]

    def _put(self, name: str, stage: int, skills: range = ALL_SKILLS) -> None:
        rooms = self._layout.rooms
        if self._placer.put(name, rooms[stage::-1] + rooms[stage + 1 :], skills) and 3 in skills:
            self._count(name)

    def _count(self, name: str, share: float = 1) -> None:
        if gives := self._kinds[name].gives:
            self._rounds.update({ammo: int(count * share) for ammo, count in gives.ammo.items()})
            if gives.weapon and gives.ammo and gives.weapon not in self._weapons:
                self._weapons.append(gives.weapon)

    def _allowed(self, *names: str) -> list[str]:
        return [name for name in names if name not in self._banned]

    def _health_of(self, foes: list[Foe]) -> int:
        return sum(self._kinds[foe.kind].health for foe in foes)

    def _damage(self) -> float:
        return sum(count * self._per_round(ammo) for ammo, count in self._rounds.items())

    def _worth(self, pack: str, ammo: str) -> float:
        return getattr(self._kinds[pack].gives, "ammo", {})[ammo] * self._per_round(ammo)

    def _per_round(self, ammo: str) -> float:
        """The mean damage of a round in the best weapon that the level offers for it."""
        best = 0.0
        for weapon in (
            self._placer.rules.weapons[name] for name in self._weapons if self._placer.rules.weapons[name].ammo == ammo
        ):
            missile = self._kinds[weapon.missile] if weapon.missile else None
            hit = (
                mean_roll(weapon.damage or missile.damage) + missile.blast_damage
                if missile
                else mean_roll(weapon.damage)
            )
            best = max(best, hit * weapon.bullets / max(weapon.ammo_per_shot, 1))
        return best
