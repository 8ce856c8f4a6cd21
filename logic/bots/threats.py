"""Tracks the monsters and missiles around an agent that sees only states."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from logic.rules.dice import mean_roll
from logic.rules.kinds import Kind
from logic.rules.schema import Rules
from logic.world.rays import in_sight
from logic.world.state import WorldState

RANGE = 1000.0  # map units that auto-aim reaches
CHEST = 36.0  # the height of a gun, and of where it is aimed
_BODY = 16.0  # the player's radius
_BURST = 4  # shots that a monster which keeps firing is taken to get off
_LEEWAY = 200.0  # map units around the player within which sight lines are tested
_MAX_SLOPE = 0.6


@dataclass(frozen=True)
class Attacks:
    """The mean damage of each sort of attack that a kind of monster has."""

    bullets: float
    spread: float
    bite: float
    thrown: float
    attack_sprites: frozenset[bytes]  # the sprites that it shows as it attacks

    @staticmethod
    def of(kind: Kind, rules: Rules) -> "Attacks":
        attacks = [own for own in kind.frames.values() if any(frame.action in ("face", "persist") for frame in own)]
        actions = kind.frame_actions
        bullets = kind.bullets * mean_roll(kind.damage) * (_BURST if "persist" in actions else 1) * ("shoot" in actions)
        bullets += (mean_roll(kind.damage) + kind.blast_damage) * ("burn" in actions)  # it cannot be dodged
        bite = mean_roll(kind.melee_damage) or mean_roll(kind.damage) * ("charge" in actions)
        thrown = mean_roll(rules.actors[kind.missile].damage) if kind.missile else 0
        attack_sprites = frozenset(frame.sprite.encode() for own in attacks for frame in own)
        return Attacks(bullets, kind.spread, bite, thrown, attack_sprites)

    def shot_damage(self, gaps: NDArray[np.float64] | float) -> NDArray[np.float64]:
        return self.bullets * hit_chance(self.spread, _BODY, gaps)


def hit_chance(spread: float, radius: float, gaps: NDArray[np.float64] | float) -> NDArray[np.float64]:
    """The chance that a bullet hits. Its angle is off by the difference of two uniform random numbers."""
    share = np.minimum(np.degrees(1.2 * radius / np.maximum(gaps, 1)) / max(spread, 1e-6), 1)
    return 1 - (1 - share) ** 2


@dataclass(frozen=True)
class Enemy:
    """A monster near the player, as seen in one tic."""

    id: int
    kind: Kind
    profile: Attacks
    place: tuple[float, float, float]  # of its chest
    gap: float
    is_awake: bool
    is_attacking: bool
    is_exposed: bool  # to the player's shot


class ThreatTracker:
    """Works out from successive states which monsters are awake, and where missiles are flying."""

    def __init__(self, rules: Rules) -> None:
        self._rules, self._profiles = rules, dict[str, Attacks]()
        self._state: WorldState | None = None
        self._places: dict[int, tuple[float, float]] = {}
        self._awake: set[int] = set()
        self._flying = np.array([name.encode() for name, kind in rules.actors.items() if kind.projectile])
        self.enemies: list[Enemy] = []
        self.missiles: list[tuple[float, ...]] = []  # x, y, vx, vy, reach and damage

    def look(self, state: WorldState, target_id: int | None) -> None:
        """Updates `enemies` and `missiles`. The actor `target_id` counts as an enemy even if it is no monster."""
        if state is self._state:
            return
        player, actors, before = state.player, state.actors.columns, self._places
        gaps = np.hypot(actors["x"] - player.x, actors["y"] - player.y)
        is_missile = np.isin(actors["kind"], self._flying)
        is_foe = (actors["monster"] | (actors["id"] == target_id)) & actors["alive"]
        rows = np.flatnonzero((is_foe | is_missile) & (gaps < RANGE))
        self._state, self._places, self.enemies, self.missiles = state, {}, [], []
        self._lines = _lines_near(state, actors[rows])
        for row, (id, name, x, y, z, sprite) in zip(
            rows, actors[rows][["id", "kind", "x", "y", "z", "sprite"]].tolist(), strict=True
        ):
            if not (kind := self._rules.actors.get(name.decode("latin-1"))):
                continue
            self._places[id], (old_x, old_y) = (x, y), before.get(id, (x, y))
            if is_missile[row]:
                if (x, y) != (old_x, old_y) and z - player.z < 2 * CHEST + gaps[row] / 2:
                    harm = mean_roll(kind.damage) + kind.blast_damage
                    self.missiles.append((x, y, x - old_x, y - old_y, 1.4 * (kind.radius + _BODY), harm))
                continue
            profile = self._profiles.get(kind.name) or self._profiles.setdefault(
                kind.name, Attacks.of(kind, self._rules)
            )
            if (x, y) != (old_x, old_y) or sprite in profile.attack_sprites:
                self._awake.add(id)
            place, gun = (x, y, z + min(CHEST, kind.height * kind.scale - 4)), (player.x, player.y, player.z + CHEST)
            is_exposed = abs(z - player.z) < CHEST + _MAX_SLOPE * gaps[row]
            is_exposed = is_exposed and in_sight(self._lines, state.sectors.columns, gun, place)
            flags = id in self._awake, sprite in profile.attack_sprites, bool(is_exposed)
            self.enemies.append(Enemy(id, kind, profile, place, float(gaps[row]), *flags))

    def sightlines(self, guns: NDArray[np.float64], enemies: list[Enemy]) -> NDArray[np.bool_]:
        """Whether each enemy can be seen from each gun position near the player, as (guns, enemies)."""
        assert self._state
        places = np.array([enemy.place for enemy in enemies], float).reshape(-1, 3)
        return _sightlines(self._lines, self._state.sectors.columns, guns, places)


def _lines_near(state: WorldState, actors: NDArray[np.void]) -> NDArray[np.void]:
    lines, player = state.level.lines, state.player
    is_near = np.ones(len(lines), bool)
    for axis, own in (("x", player.x), ("y", player.y)):
        least, most = actors[axis].min(initial=own - _LEEWAY), actors[axis].max(initial=own + _LEEWAY)
        ends = lines[f"{axis}1"], lines[f"{axis}2"]
        is_near &= (np.maximum(*ends) >= least) & (np.minimum(*ends) <= most)
    return lines[is_near]


@njit(cache=True)
def _sightlines(
    lines: NDArray[np.void], sectors: NDArray[np.void], guns: NDArray[np.float64], places: NDArray[np.float64]
) -> NDArray[np.bool_]:
    seen = np.zeros((len(guns), len(places)), np.bool_)
    for row, gun in enumerate(guns):
        for column, place in enumerate(places):
            seen[row, column] = in_sight(lines, sectors, (gun[0], gun[1], gun[2]), (place[0], place[1], place[2]))
    return seen
