"""`check --compare`: looks round a map under ViZDoom, and finds where our picture is furthest from its own."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from hybrid.game.render_stream import RenderStream
from logic.check.viewpoints import viewpoints
from logic.engines.vizdoom.engine import VizdoomEngine
from logic.engines.vizdoom.lights import RANDOM_LIGHTS
from logic.io.files import replacing
from logic.wad.art import Art
from logic.wad.level import Level
from logic.wad.stack import WadStack
from logic.world.action import Action
from logic.world.camera import VIEW_HEIGHT, WIDTH
from logic.world.cuts import is_warped
from logic.world.state import WorldState
from renderer.conditions.history import Frame
from renderer.gbuffer.pixels import PixelClass
from renderer.stream import Drawing

_PLACES, _TURNS, _WORST = 24, 4, 4
_SETTLING_TICS = 3  # after a warp, until the eye is at its height
_CAPTION_ROWS, _GAIN = 14, 4


@dataclass(frozen=True)
class View:
    """The field names are keys of `check --compare --json`."""

    x: int
    y: int
    angle: int
    psnr: float
    mostly: str  # what most of the difference lies on

    def __str__(self) -> str:
        return f"{self.psnr:.1f} dB at ({self.x}, {self.y}) facing {self.angle}: mostly {self.mostly}"


@dataclass(frozen=True)
class Comparison:
    views: int
    psnr: float  # their mean
    worst: list[View]  # each from another place


def open_stream(wads: WadStack, model: Path | None) -> RenderStream:
    stream = RenderStream(wads, model, "materials", 1, True, False, None, "auto", 1.0, "numba")
    stream.pipeline.rasterizer.animates = False
    return stream


def compare(wads: WadStack, stream: RenderStream, level: Level, skill: int, picture: Path) -> Comparison:
    """It writes the worst views to `picture`: ours, ViZDoom's, and the difference."""
    scores, worst_by_place = [], dict[tuple[int, int], tuple[View, Frame, Frame]]()
    for place, state, drawing, truth in _look_round(wads, stream, level, skill):
        errors = np.square(drawing.frame[:VIEW_HEIGHT] - truth[:VIEW_HEIGHT].astype(float)).mean(2)
        scores.append(psnr := round(10 * float(np.log10(255**2 / max(errors.mean(), 0.5))), 1))
        if place not in worst_by_place or psnr < worst_by_place[place][0].psnr:
            player, mostly = state.player, _most_at_fault(stream.art, state, drawing, errors)
            worst_by_place[place] = (
                View(round(player.x), round(player.y), round(player.angle) % 360, psnr, mostly),
                drawing.frame,
                truth,
            )
    worst = sorted(worst_by_place.values(), key=lambda each: each[0].psnr)[:_WORST]
    with replacing(picture) as temporary:
        _sheet(worst).save(temporary, Image.registered_extensions()[picture.suffix.lower()])
    return Comparison(len(scores), round(float(np.mean(scores)), 1), [view for view, _, _ in worst])


def _look_round(
    wads: WadStack, stream: RenderStream, level: Level, skill: int
) -> Iterator[tuple[tuple[int, int], WorldState, Drawing, Frame]]:
    """A place can end the level, as a trap or a script may. The others are then seen in a new game."""
    places, is_start = viewpoints(level, _PLACES), True
    while places:
        with closing(VizdoomEngine(wads, stream.art, level, skill, setup=["god", "notarget"])) as engine:
            stream = stream.started(engine.state, 0)
            while places and not engine.state.outcome:
                place = places.pop(0)
                for tic in range(0 if is_start else _SETTLING_TICS):
                    engine.step(Action(), [] if tic else [f"warp {place[0]} {place[1]}"])
                for turn in range(_TURNS):
                    state = engine.step(Action(turn=360 / _TURNS)) if turn else engine.state
                    if not state.outcome and not is_warped(state.player.to_dict()):
                        stream.clear_history()
                        RenderStream.draw([stream], [state], [Action()])
                        assert stream.drawing
                        yield place, state, stream.drawing, engine.reference_frame()
                is_start = False


def _most_at_fault(art: Art, state: WorldState, drawing: Drawing, errors: np.ndarray) -> str:
    pixels = drawing.gbuffer.pixels[:VIEW_HEIGHT]
    own = pixels["material"] == np.bincount(pixels["material"].ravel(), errors.ravel()).argmax()
    surfaces, which = np.unique(pixels["surface"][own], return_inverse=True)
    pixel = pixels[own][which == np.bincount(which, errors[own], len(surfaces)).argmax()][0]
    kind, surface, level = PixelClass(pixel["kind"]), int(pixel["surface"]), state.level
    name = art.names[pixel["material"]][1]
    name = "with no texture" if name.startswith("missing ") else name
    sector = level.sides["sector"][surface // 3] if kind == PixelClass.WALL else (surface - 3 * len(level.sides)) // 2
    flickers = ", whose light is random" * bool(
        kind < PixelClass.SKY and level.sector_specials[sector] in RANDOM_LIGHTS
    )
    if kind == PixelClass.WALL:
        line = ((level.lines["front"] == surface // 3) | (level.lines["back"] == surface // 3)).argmax()
        return f"the wall {name} of line {line}{flickers}"
    if kind in (PixelClass.FLOOR, PixelClass.CEILING):
        return f"the {kind.name.lower()} {name} of sector {sector}{flickers}"
    return f"the {state.actors[surface].kind}" if kind == PixelClass.ACTOR else f"the {kind.name.lower()} {name}"


def _sheet(worst: list[tuple[View, Frame, Frame]]) -> Image.Image:
    row_height = VIEW_HEIGHT + _CAPTION_ROWS
    sheet = Image.new("RGB", (3 * WIDTH, _CAPTION_ROWS + row_height * len(worst)))
    pen = ImageDraw.Draw(sheet)
    for column, heading in enumerate(("Hybrid Doom", "ViZDoom, for comparison", f"The difference, times {_GAIN}")):
        pen.text((column * WIDTH + 4, 1), heading, "yellow")
    for row, (view, ours, theirs) in enumerate(worst):
        difference = (_GAIN * abs(ours.astype(int) - theirs)).clip(0, 255).astype(np.uint8)
        top = _CAPTION_ROWS + row * row_height
        sheet.paste(Image.fromarray(np.hstack([ours, theirs, difference])[:VIEW_HEIGHT]), (0, top + _CAPTION_ROWS))
        pen.text((4, top + 1), str(view))
    return sheet
