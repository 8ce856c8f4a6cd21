"""Chooses a level's monsters for each skill, and places them so that the fights grow towards the exit."""

from dataclasses import dataclass
from random import Random

import numpy as np

from logic.generate.blueprint import ALL_SKILLS
from logic.generate.layout import Layout
from logic.generate.placing import Placer
from logic.generate.spec import ANY, BOSS, LevelSpec
from logic.io.errors import UserError
from logic.language.names import spoken

MEDIUM_AND_UP, HARD_ONLY = range(3, 6), range(4, 6)
# From weak to strong. A room draws on more of them the later it comes.
_WEAK = ("zombieman", "doomimp", "doomimp", "shotgunguy", "doomimp", "demon", "zombieman", "chaingunguy", "doomimp")
_RANKS = (*_WEAK, "cacodemon", "spectre", "lostsoul", "revenant", "hellknight", "fatso", "baronofhell")
_CELLS_A_MONSTER, _MOST_A_ROOM = 150, 16
_SKILLS = (ALL_SKILLS, ALL_SKILLS, MEDIUM_AND_UP)  # in turn, so that the easy skills have two in three
_EXTRA_ON_HARD = 0.3


@dataclass(frozen=True)
class Foe:
    """A monster that has been placed."""

    kind: str
    stage: int  # its room's place in the order of play
    skills: range


def place_monsters(layout: Layout, spec: LevelSpec, placer: Placer, random: Random) -> list[Foe]:
    """A number that the sentence gives holds at every skill."""
    rooms, kinds, foes = layout.rooms, placer.rules.actors, list[Foe]()
    stages, sizes = range(len(rooms) > 1, len(rooms)), np.bincount(layout.blueprint.cells.ravel())
    floors = [sizes[[rooms[stage], *layout.platforms.get(rooms[stage], ())]].sum() for stage in stages]
    shares = np.clip(np.array(floors) / _CELLS_A_MONSTER, 1.5, _MOST_A_ROOM) * np.linspace(0.8, 1.2, len(stages))
    crowd = (0.5, 1, 1.5)[spec.difficulty + 1] if spec.crowd is None else spec.crowd
    usual, named = round(shares.sum() * crowd), {order.kind for order in spec.monsters}

    def put(kind: str, place: str, skills: range) -> bool:
        stage = {"start": stages[0], "end": stages[-1]}.get(place, random.choices(stages, shares.tolist())[0])
        if kind == ANY:
            kind = _any_kind(spec, named, stage / len(rooms), random)
        nearest = [rooms[each] for each in sorted(stages, key=lambda each: abs(each - stage))]
        room = placer.put(kind, layout.secrets if place == "secret" else nearest[: 1 if place else None], skills)
        foes.extend([Foe(kind, rooms.index(room) if room in rooms else stage, skills)] if room else [])
        return room is not None

    boss = "baronofhell" if spec.difficulty < 0 or "cyberdemon" in named else "cyberdemon"
    orders = [(boss if order.kind == BOSS else order.kind, order) for order in spec.monsters if order.count != 0]
    for kind, order in sorted(orders, key=lambda each: -kinds[each[0]].radius if each[0] else 0):
        for _ in range(order.count or 1):
            if not put(kind, order.place, ALL_SKILLS):
                raise UserError(
                    f"There is no room for all of the {spoken(kind) or 'monster'}s. Ask for fewer, or for an arena."
                )
    fillers = [(kind, order.place) for kind, order in orders if order.count is None]
    fillers += [(ANY, "")] * spec.has_other_monsters
    for kind, place in fillers:
        # Fewer are wanted of a kind that is much stronger than the usual run.
        count = usual / len(fillers) * (min(300 / kinds[kind].health, 1) if kind else 1) * (0.3 if place else 1)
        for number in range(round(count)):
            put(kind, place, _SKILLS[number % len(_SKILLS)])
        for _ in range(round(count * _EXTRA_ON_HARD)):
            put(kind, place, HARD_ONLY)
    return foes


def _any_kind(spec: LevelSpec, named: set[str], progress: float, random: Random) -> str:
    ranks = _RANKS[: round((4, 6, 10)[spec.difficulty + 1] + progress * (2, 8, 6)[spec.difficulty + 1])]
    # These drop shells or a weapon, which would undo a sentence's limit on either.
    armed = {"shotgunguy", "chaingunguy"} if spec.ammo < 2 or not spec.has_other_weapons else set()
    banned = {order.kind for order in spec.items if order.count == 0}
    armed |= {f"{weapon}guy" for weapon in banned}
    unwanted = named | armed
    return random.choice(
        [kind for kind in ranks if kind not in unwanted] or [kind for kind in _RANKS if kind not in unwanted] or _RANKS
    )
