"""The view of the stages: each stage of one tic, from the state to our frame, and ViZDoom's for comparison."""

import numpy as np
import pygame
from numpy.typing import NDArray

from hybrid.frontends.window.screen import INK, PAPER, font
from hybrid.game.game import Game
from logic.world.camera import HEIGHT, WIDTH
from logic.world.state import WorldState
from renderer.conditions.pixel_fields import appearance_image
from renderer.gbuffer.pixels import SHADES, GBuffer

_CAPTION = 20
_MAP_SCALE = 0.14  # pixels a map unit
_CLASS_COLOURS = np.array(
    [(200, 200, 215), (90, 170, 100), (200, 160, 90), (80, 130, 230), (255, 80, 80), (220, 110, 240), (90, 90, 90)]
)
_GBUFFER_COLOURS = (_CLASS_COLOURS[:, None] * np.linspace(1, 0.25, SHADES)[:, None]).astype(np.uint8).reshape(-1, 3)
_GBUFFER_COLOURS = np.concatenate([_GBUFFER_COLOURS, _GBUFFER_COLOURS - _GBUFFER_COLOURS // 5])


def surface_of(frame: NDArray[np.uint8]) -> pygame.Surface:
    return pygame.image.frombytes(frame.tobytes(), (WIDTH, HEIGHT), "RGB")


def stages_of(game: Game) -> pygame.Surface:
    assert game.drawing
    panels = {
        "1  State": _draw_map(game.state),
        "2  G-buffer: class, light, u and v": surface_of(_paint_gbuffer(game.drawing.gbuffer)),
        "3  Appearance, before the denoiser": surface_of(appearance_image(game.drawing.conditions)),
        f"4  Our frame, at {game.grounding}": surface_of(game.drawing.frame),
        **_comparison(game),
        "Figures": _write_figures(game),
    }
    sheet = pygame.Surface((3 * WIDTH, 2 * (HEIGHT + _CAPTION)))
    sheet.fill(PAPER)
    for index, (caption, panel) in enumerate(panels.items()):
        x, y = index % 3 * WIDTH, index // 3 * (HEIGHT + _CAPTION)
        sheet.blit(font(20).render(caption, True, INK), (x + 4, y + 4))
        sheet.blit(panel, (x, y + _CAPTION))
    return sheet


def _comparison(game: Game) -> dict[str, pygame.Surface]:
    if not game.rules:
        return {"ViZDoom's frame, for comparison": surface_of(game.reference_frame())}
    state = game.state
    rows = [f"kills {state.kills}   items {state.items}   secrets {state.secrets}"]
    return {"The rules' counters": _write(rows + [f"{name} {value:g}" for name, value in state.variables.items()])}


def _paint_gbuffer(gbuffer: GBuffer) -> NDArray[np.uint8]:
    pixels = gbuffer.pixels
    chequer = (pixels["u"] ^ pixels["v"]) >> 4 & 1
    return _GBUFFER_COLOURS.take((chequer * len(_CLASS_COLOURS) + pixels["kind"]) * SHADES + pixels["shade"], axis=0)


def _draw_map(state: WorldState) -> pygame.Surface:
    player, lines, actors = state.player, state.level.lines, state.actors.columns
    panel, centre = pygame.Surface((WIDTH, HEIGHT)), pygame.Vector2(WIDTH, HEIGHT) / 2

    def placed(x: NDArray[np.float64], y: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.stack([x - player.x, player.y - y], 1) * _MAP_SCALE + tuple(centre)

    starts, ends = placed(lines["x1"], lines["y1"]), placed(lines["x2"], lines["y2"])
    near = ((np.maximum(starts, ends) > 0) & (np.minimum(starts, ends) < (WIDTH, HEIGHT))).all(1)
    for start, end, back in zip(starts[near].tolist(), ends[near].tolist(), lines["back"][near].tolist(), strict=True):
        pygame.draw.line(panel, "gray80" if back < 0 else "gray30", start, end)
    for place, actor in zip(placed(actors["x"], actors["y"]).tolist(), actors, strict=True):
        colour = "red" if actor["monster"] and actor["alive"] else "gold" if actor["pickup"] else "gray45"
        pygame.draw.circle(panel, colour, place, 2)
    arrow = [centre + pygame.Vector2(corner).rotate(-player.angle) for corner in ((8, 0), (-5, 4), (-5, -4))]
    pygame.draw.polygon(panel, "green", arrow)
    return panel


def _write_figures(game: Game) -> pygame.Surface:
    state, player = game.state, game.state.player
    rows = [
        f"{state.map}, tic {state.tic}, {len(state.actors)} actors",
        f"x {player.x:.0f}   y {player.y:.0f}   angle {player.angle:.0f}",
        f"health {player.health}   armour {player.armor}   {player.weapon_kind}",
        "ammo " + " / ".join(str(count) for count in player.ammo.values()),
        f"{game.repairs} counters repaired, {game.restarts} restarts",
        "",
        *(f"{1000 * seconds:.1f} ms   {stage}" for stage, seconds in game.stream.stopwatch.seconds.items()),
    ]
    return _write(rows)


def _write(rows: list[str]) -> pygame.Surface:
    panel = pygame.Surface((WIDTH, HEIGHT))
    panel.blit(font(22).render("\n".join(rows), True, INK), (10, 12))
    return panel
