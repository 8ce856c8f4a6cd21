"""A scripted player that fights, collects, opens doors and now and then flails. It sees only the state."""

import math
from collections import Counter

import numpy as np

from logic.engines.native.terrain import turn_between
from logic.world.action import Action
from logic.world.rays import USE_RANGE, in_sight, walk
from logic.world.state import WorldState

_CELL = 96  # the cell size of the grid that counts visits
_LOOK_AHEAD = 512.0
_FIGHT_RANGE, _FETCH_RANGE = 900.0, 400.0
_MAX_TURN = 9.0
_PATIENCE = 140  # tics spent on one monster or item before giving it up
_ERRATIC_CHANCE = 0.004


class Explorer:
    """Chooses each action from the state and a seeded random number generator."""

    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._visits: Counter[tuple[int, int]] = Counter()
        self._spent: Counter[int] = Counter()
        self._plan: list[Action] = []
        self._heading: float | None = None
        self._trail: list[tuple[float, float]] = []
        self._running = False
        self._sidestep = 1

    def act(self, state: WorldState) -> Action:
        player = state.player
        self._visits[_cell(player.x, player.y)] += 1
        if self._random.random() < 0.02:
            self._running, self._sidestep = self._random.random() < 0.4, int(self._random.integers(-1, 2))
        if not self._plan and self._wants_to_flail(state):
            self._plan = self._erratic_actions()
        if self._plan:
            return self._plan.pop()
        return self._fight(state) or self._unstick(state) or self._fetch(state) or self._wander(state)

    def _wants_to_flail(self, state: WorldState) -> bool:
        return self._random.random() < _ERRATIC_CHANCE

    def _erratic_actions(self) -> list[Action]:
        """Erratic play: standing, spinning, backing up, firing at nothing, changing weapon."""
        choose = self._random.choice
        plan = [Action(weapon=int(self._random.integers(8)))]
        for _ in range(self._random.integers(1, 4)):
            turn = choose([0, 0, 1.5, 3.5, 7, 20]) * choose([-1, 1])
            action = Action(
                choose([-1, 0, 1]), choose([-1, 0, 0, 1]), turn, self._random.random() < 0.25, run=self._running
            )
            plan += [action] * int(self._random.integers(6, 24))
        return plan

    def _fight(self, state: WorldState) -> Action | None:
        actors, player = state.actors.columns, state.player
        target = self._nearest(state, actors["monster"] & actors["alive"], _FIGHT_RANGE)
        if target is None:
            return None
        distance, bearing = target
        error = turn_between(player.angle, bearing)
        slots = (player.slot_of(kind) for kind in player.weapons if player.ammo.get(player.ammo_of(kind), 0) > 1)
        loaded = [slot for slot in slots if 1 <= slot <= 7]
        safe = [slot for slot in loaded if slot != 5 or distance > 200]
        change = max(safe) if safe and player.weapon not in safe and state.tic % 20 == 0 else 0
        forward = 1 if distance > 400 or player.weapon == 1 else -1 if distance < 150 else 0
        return Action(
            forward, self._sidestep, eased_turn(error), attack=abs(error) < 6, run=self._running, weapon=change
        )

    def _fetch(self, state: WorldState) -> Action | None:
        target = self._nearest(state, state.actors.columns["pickup"], _FETCH_RANGE)
        if target is None or self._clearance(state, target[1])[0] < target[0]:
            return None
        return self._head_for(state, target[1])

    def _unstick(self, state: WorldState) -> Action | None:
        self._trail = [*self._trail[-19:], (state.player.x, state.player.y)]
        if len(self._trail) < 20 or math.dist(self._trail[0], self._trail[-1]) > 12:
            return None
        self._trail, self._heading = [], self._random.uniform(0, 360)
        self._plan = [Action(-0.5, self._random.choice([-1, 1]))] * 8
        return Action(use=True)

    def _wander(self, state: WorldState) -> Action:
        if self._heading is None:
            self._heading = state.player.angle
        distance, usable = self._clearance(state, state.player.angle)
        if usable and distance < USE_RANGE - 8 and self._random.random() < 0.3:
            self._plan = [Action(forward=1)] * 24 + [Action()] * 10  # wait for the door, then go through
            self._trail = []
            return Action(use=True)
        distance, usable = self._clearance(state, self._heading)
        if (distance < 48 and not usable) or state.tic % 12 == 0:
            headings = self._heading + np.append(self._random.uniform(-180, 180, 15), 0)
            self._heading = float(max(headings, key=lambda heading: self._score_heading(state, heading))) % 360
        return self._head_for(state, self._heading)

    def _score_heading(self, state: WorldState, heading: float) -> float:
        """Scores a heading. Long, unvisited, straight ahead and ending in a door is best."""
        player = state.player
        distance, usable = self._clearance(state, heading)
        reach = np.arange(_CELL / 2, distance + (2 * _CELL if usable else 0), _CELL)
        dx, dy = math.cos(math.radians(heading)), math.sin(math.radians(heading))
        novelty = sum(1 / (1 + self._visits[_cell(player.x + dx * step, player.y + dy * step)] / 4) for step in reach)
        return (novelty + distance / 4000) * (1.6 + math.cos(math.radians(heading - player.angle)))

    def _clearance(self, state: WorldState, heading: float) -> tuple[float, bool]:
        """How far the way is free, and whether what ends it answers the use key."""
        lines, player = state.level.lines, state.player
        distance, line = walk(lines, state.sectors.columns, player.x, player.y, float(heading), _LOOK_AHEAD)
        return distance, line >= 0 and bool(lines["usable"][line])

    def _head_for(self, state: WorldState, heading: float) -> Action:
        error = turn_between(state.player.angle, heading)
        return Action(forward=float(abs(error) < 45), turn=eased_turn(error), run=self._running)

    def _nearest(self, state: WorldState, wanted: np.ndarray, reach: float) -> tuple[float, float] | None:
        """Distance and bearing of the nearest wanted actor in sight that it has not given up on."""
        actors, player = state.actors.columns, state.player
        distances = np.where(wanted, np.hypot(actors["x"] - player.x, actors["y"] - player.y), np.inf)
        for row in distances.argsort()[:8]:
            actor = actors[row]
            if distances[row] > reach or self._spent[actor["id"]] > _PATIENCE * (2 if actor["monster"] else 0.5):
                continue
            eye, centre = (player.x, player.y, player.eye_z), (actor["x"], actor["y"], actor["z"] + 24)
            if in_sight(state.level.lines, state.sectors.columns, eye, centre):
                self._spent[actor["id"]] += 1
                return float(distances[row]), math.degrees(math.atan2(actor["y"] - player.y, actor["x"] - player.x))
        return None


def _cell(x: float, y: float) -> tuple[int, int]:
    return int(x // _CELL), int(y // _CELL)


def eased_turn(error: float) -> float:
    """Half of the error, in half degrees: it eases in as a hand on a mouse does."""
    return round(min(max(error / 2, -_MAX_TURN), _MAX_TURN) * 2) / 2
