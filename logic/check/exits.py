"""Decides whether the exit can be reached, and says why not."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from logic.check.scripts import might_open, might_shut
from logic.engines.native.lines import special_of
from logic.engines.native.things import Thing
from logic.engines.native.world import World
from logic.navigation.goals import Goal, item_goal
from logic.navigation.grid import PITCH, Grid, lattice_over
from logic.navigation.nav_map import NavMap
from logic.navigation.plan_state import plan_state_of
from logic.navigation.reach import Reach, find_reach
from logic.navigation.route import MAX_EFFORT, find_route
from logic.navigation.sweep import Leg

Verdict = Literal["reachable", "unreachable", "unknown"]
_FINE_PITCH = 2  # for a second look, at gaps barely wider than the player and items barely in reach


@dataclass(frozen=True)
class Finding:
    """The result of the search for an exit: the verdict, the route, and what is out of reach."""

    verdict: Verdict
    reason: str
    legs: list[Leg]  # of the route, if there is one
    grid: Grid
    reached: NDArray[np.bool_]  # for each cell
    lost_items: list[Thing]


def find_exit(world: World, max_effort: int = MAX_EFFORT) -> Finding:
    finding = _search(world, PITCH, max_effort)
    has_finer = lattice_over(world, _FINE_PITCH).pitch < finding.grid.lattice.pitch
    if has_finer and finding.verdict == "unreachable":
        finding = _search(world, _FINE_PITCH, max_effort)
    elif has_finer and finding.lost_items:
        _, lost = _explore(NavMap(world, _FINE_PITCH), finding.lost_items)
        finding = replace(finding, lost_items=lost)
    if finding.verdict == "unreachable" and (scripts := might_open(world)):
        reason = f"{finding.reason} That is without {'; '.join(scripts)}, which may open a way."
        return replace(finding, verdict="unknown", reason=reason)
    patches = finding.grid.patches
    sectors = {member for leg in finding.legs for cell in leg.cells.tolist() for member in patches.members(cell)}
    if finding.legs and (scripts := might_shut(world, sectors)):
        return replace(finding, verdict="unknown", reason=f"There is a route, but {'; '.join(scripts)} may shut it.")
    return finding


def _search(world: World, pitch: float, max_effort: int) -> Finding:
    nav, plan_state = NavMap(world, pitch), plan_state_of(world)
    grid, cell = nav.grid, nav.footing(world.player.x, world.player.y)
    reach, lost = _explore(nav, [thing for thing in world.things.values() if thing.kind.gives])
    finding = Finding("unreachable", "", [], grid, reach.cells, lost)
    if cell is None:
        return replace(finding, reason="The player starts in a wall or outside the map.")
    if not reach.has_exit:
        return replace(finding, reason=_hindrances(nav, reach, lost))
    limit = nav.effort + max_effort
    if stages := find_route(nav, plan_state, cell, max_effort):
        return replace(finding, verdict="reachable", legs=[leg for stage in stages for leg in stage])
    if nav.effort >= limit:
        return replace(finding, verdict="unknown", reason="The search gave up before it had tried every order.")
    reason = (
        "Every order of keys and switches ends in a dead end: a drop with no way back, or a door that shuts too soon."
    )
    return replace(finding, reason=reason)


def _explore(nav: NavMap, items: list[Thing]) -> tuple[Reach, list[Thing]]:
    """Returns what is in reach, and the items that are not."""
    world, goals = nav.world, [item_goal(nav.grid, item) for item in items]
    if (cell := nav.footing(world.player.x, world.player.y)) is None:
        return Reach(np.zeros(len(nav.grid.sector_of), bool), set(), frozenset(), False), items
    reach = find_reach(nav, plan_state_of(world), cell, goals)
    return reach, [item for item, goal in zip(items, goals, strict=True) if goal not in reach.goals]


def _hindrances(nav: NavMap, reach: Reach, lost: list[Thing]) -> str:
    world = nav.world
    specials = [(goal, special_of(world, world.terrain.lines[index])) for index, goal in nav.line_goals.items()]
    exits = [goal for goal, special in specials if special and world.effects[special.does].type.endswith("exit")]
    if not exits and not any(goal.verb in ("kill", "enter") for goal in nav.goals):
        return "The map has no exit."
    locks: dict[str, Goal] = {}
    for goal, special in specials:
        if special and goal in reach.goals and not special.opens_with(reach.keys):
            locks.setdefault(special.lock, goal)
    keys = [item for item in lost if item.kind.gives and item.kind.gives.key not in (None, *reach.keys)]
    return " ".join(
        [
            f"No way leads to the exit at {_place(exits[0])}." if exits else "Nothing in reach ends the level.",
            *(f"Line {goal.index} at {_place(goal)} stays locked ({lock})." for lock, goal in locks.items()),
            *(f"The {key.kind.name} at {_place(key)} is out of reach." for key in keys),
        ]
    )


def _place(each: Goal | Thing) -> str:
    return f"({each.x:.0f}, {each.y:.0f})"
