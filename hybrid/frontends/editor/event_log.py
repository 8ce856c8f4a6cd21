"""What happened in play: the list of events, the timeline's bar, and the parts of the map that have just fired."""

from collections.abc import Iterator

import pygame
from pygame import Rect

from hybrid.frontends.editor.theme import CHOSEN, DIM, FIRED, GAP, INK, PANEL, PAPER, render_text
from hybrid.frontends.editor.workspace import Workspace
from logic.engines.native.terrain import Line, Sector
from logic.world.action import TICS_PER_SECOND
from logic.world.state import Event

_FIRINGS = ("activate", "trigger")
_FREQUENT_EVENTS = ("fire", "hurt", "enter", "use")  # many a second in a fight, which would push the rest out of sight
_MAX_EVENTS = 400  # events
_LINE_HEIGHT, _CLOCK_WIDTH = 18, 130  # pixels


def describe(event: Event) -> str:
    details = [f"{name} {value}" for name in ("line", "sector") if (value := getattr(event, name)) is not None]
    subject = " ".join(str(each) for each in (event.text, event.kind) if each)
    return " ".join(f"{event.type} {subject} {'(' + ', '.join(details) + ')' if details else ''}".split())


def draw_event_log(screen: pygame.Surface, rect: Rect, workspace: Workspace) -> None:
    screen.fill(PANEL, rect)
    events = workspace.timeline.events(workspace.game.state.tic, _MAX_EVENTS)
    shown = [each for each in events if each[1].type not in _FREQUENT_EVENTS][-(rect.h // _LINE_HEIGHT) :]
    screen.set_clip(rect)
    for row, (tic, event) in enumerate(shown):
        y = rect.y + row * _LINE_HEIGHT + 2
        screen.blit(render_text(f"tic {tic}", DIM, 13), (rect.x + GAP, y))
        screen.blit(render_text(describe(event), FIRED if event.type in _FIRINGS else INK, 13), (rect.x + 80, y))
    screen.set_clip(None)


def just_fired(workspace: Workspace) -> Iterator[Line | Sector]:
    """The lines that were activated in the last second, their sectors, and the places that fired triggers watch."""
    world, now = workspace.world, workspace.game.state.tic
    named = {each.name or f"triggers[{number}]": each for number, each in enumerate(world.rules.triggers, 1)}
    for tic, event in workspace.timeline.events(now, _MAX_EVENTS):
        if event.type not in _FIRINGS or now - tic >= TICS_PER_SECOND:
            continue
        trigger = named.get(str(event.text)) if event.type == "trigger" else None
        line, sector = (trigger.line, trigger.sector) if trigger else (event.line, event.sector)
        yield from world.terrain.lines[line : line + 1] if line is not None else ()
        yield from world.terrain.sectors[sector : sector + 1] if sector is not None else ()
        yield from world.terrain.tagged.get(trigger.tag, ()) if trigger and trigger.tag else ()


def _track(rect: Rect) -> Rect:
    return Rect(rect.x + GAP, rect.y + GAP, rect.w - _CLOCK_WIDTH - 2 * GAP, rect.h - 2 * GAP)


def tic_at(workspace: Workspace, rect: Rect, x: int) -> int:
    timeline, track = workspace.timeline, _track(rect)
    return round(timeline.first + min(max((x - track.x) / track.w, 0), 1) * (timeline.last - timeline.first))


def draw_scrubber(screen: pygame.Surface, rect: Rect, workspace: Workspace) -> None:
    track, now, first, last = _track(rect), workspace.game.state.tic, workspace.timeline.first, workspace.timeline.last

    def x_of(tic: int) -> float:
        return track.x + track.w * (tic - first) / max(last - first, 1)

    screen.fill(PAPER, rect)
    screen.fill("#363b45", track)
    for tic, event in workspace.timeline.events(last, 10 * _MAX_EVENTS):
        if event.type in _FIRINGS:
            screen.fill(FIRED, (x_of(tic), track.y, 1, track.h))
    screen.fill(CHOSEN, (x_of(now) - 2, rect.y + 2, 5, rect.h - 4))
    screen.blit(render_text(f"tic {now} of {last}", INK, 13), (track.right + 2 * GAP, rect.y + 4))
