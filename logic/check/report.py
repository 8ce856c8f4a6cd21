"""All that is found out about one level, as plain values and as text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from logic.check.ammo import Balance, weigh_ammo
from logic.check.exits import Finding, Verdict
from logic.check.scripts import might_open
from logic.engines.native.engine import NativeEngine
from logic.engines.native.lines import special_of
from logic.engines.native.populate import unsupported
from logic.engines.native.terrain import Sector
from logic.engines.native.world import World
from logic.navigation.sweep import Leg
from logic.rules.loader import RulesFile
from logic.wad.art import Art
from logic.wad.level import Level

_MAX_LISTED = 12  # in text; JSON has them all
_VERBS = {"use": "use line", "walk": "cross line", "shot": "shoot line", "enter": "enter sector"}


@dataclass(frozen=True)
class Step:
    """One step of the route. The field names are keys of `check --json`."""

    deed: str  # use, walk, shot, take, kill or enter
    target: int | str  # a line or a sector, or a thing's kind
    does: str  # a line's effect
    x: int
    y: int


@dataclass(frozen=True)
class Item:
    kind: str
    thing: int  # its number in a map editor
    x: int
    y: int


@dataclass(frozen=True)
class Report:
    """The findings for one level. The field names are keys of `check --json`."""

    map: str
    exit: Verdict
    reason: str
    route: list[Step]
    route_length: int  # map units
    unreachable_items: list[Item]
    missing_textures: list[str]
    bare_lines: list[int]
    unlearned_art: list[str]
    unsupported: list[str]
    balance: Balance

    @property
    def has_faults(self) -> bool:
        """Whether there is any finding other than the verdict on the exit. Unlearned art is no fault: it is drawn."""
        lists = self.unreachable_items, self.missing_textures, self.bare_lines, self.unsupported
        return any(lists) or self.balance.damage < self.balance.health


def starting_world(art: Art, level: Level, skill: int = 3, rules: RulesFile | None = None) -> World:
    return NativeEngine(art, level, skill, rules=rules).world


def report_on(world: World, finding: Finding, unlearned: Sequence[str] = ()) -> Report:
    walks = [np.diff(finding.grid.places(leg.cells), axis=0) for leg in finding.legs]
    return Report(
        map=world.level.name,
        exit=finding.verdict,
        reason=finding.reason,
        route=[_step(world, leg) for leg in finding.legs],
        route_length=round(sum(np.hypot(*walk.T).sum() for walk in walks)),
        unreachable_items=[Item(t.kind.name, t.placed, round(t.x), round(t.y)) for t in finding.lost_items],
        missing_textures=world.art.missing_from(world.level),
        bare_lines=_bare_lines(world),
        unlearned_art=list(unlearned),
        unsupported=unsupported(world),
        balance=weigh_ammo(world, () if might_open(world) else finding.lost_items),
    )


def as_text(report: Report, with_route: bool = False) -> str:
    balance, keys = report.balance, [str(step.target) for step in report.route if step.deed == "take"]
    ratio = f", {balance.damage / balance.health:.1f} times that" if balance.health else ""
    rows = {
        "route": f"{len(report.route)} steps, {report.route_length:,} map units" * bool(report.route),
        "keys": ", ".join(keys),
        "unreachable items": _listed([f"{item.kind} ({item.x}, {item.y})" for item in report.unreachable_items]),
        "missing textures": _listed(report.missing_textures),
        "lines with a bare wall": _listed(report.bare_lines),
        "art that the painter has not learned": _listed(report.unlearned_art),
        "unsupported": "; ".join(report.unsupported),
        "monsters": f"{balance.monsters}, with {balance.health:,} health",
        "ammo": f"{balance.damage:,} damage{ratio}" + ". Too little" * (balance.damage < balance.health),
        "ammo with no weapon": ", ".join(
            name for name, each in balance.ammo.items() if each.rounds and not each.weapon
        ),
    }
    lines = [f"{report.map}: exit {report.exit}. {report.reason}".rstrip()]
    lines += [f"  {name}: {text}" for name, text in rows.items() if text]
    for number, step in enumerate(report.route if with_route else (), 1):
        what = f"{_VERBS.get(step.deed, step.deed)} {step.target} at ({step.x}, {step.y})"
        lines.append(f"  {number:>4}. {what}: {step.does}".removesuffix(": "))
    return "\n".join(lines)


def summary(reports: Sequence[Report]) -> str:
    counts = Counter(report.exit for report in reports)
    return f"{len(reports)} maps: " + ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))


def _listed(entries: Sequence[object]) -> str:
    more = f" and {len(entries) - _MAX_LISTED} more" * (len(entries) > _MAX_LISTED)
    return ", ".join(map(str, entries[:_MAX_LISTED])) + more


def _step(world: World, leg: Leg) -> Step:
    goal = leg.goal
    special = special_of(world, world.terrain.lines[goal.index]) if goal.is_line else None
    target = goal.thing.kind.name if goal.thing else goal.index
    return Step(goal.verb, target, special.does if special else "", round(goal.x), round(goal.y))


def _bare_lines(world: World) -> list[int]:
    """Returns the lines with a wall that is visible at the start and has no texture."""

    def is_bare(side: int, own: Sector, other: Sector | None) -> bool:
        upper, lower, middle = (name in ("-", "") for name in world.level.walls[side])
        if own.ceiling <= own.floor or other is None:
            return middle and own.ceiling > own.floor
        has_upper = other.ceiling < own.ceiling and not (own.is_outdoors and other.is_outdoors)
        return (upper and has_upper) or (lower and other.floor > own.floor)

    return [
        line.index
        for line, (front, back) in zip(world.terrain.lines, world.level.lines[["front", "back"]].tolist(), strict=True)
        if (line.dx or line.dy)
        and (is_bare(front, line.front, line.back) or (line.back and is_bare(back, line.back, line.front)))
    ]
