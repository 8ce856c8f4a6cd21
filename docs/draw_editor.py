"""Draws the editor's picture with the shipped model: python docs/draw_editor.py"""

import os
from contextlib import closing
from pathlib import Path

import pygame
from PIL import Image

from hybrid import Action, Game
from hybrid.frontends.editor.app import Editor
from hybrid.frontends.editor.dreaming import dream_at, new_dream, with_pin
from hybrid.frontends.editor.selection import place_thing
from hybrid.frontends.editor.theme import FIRST_SIZE
from hybrid.frontends.editor.view import pick_in_view

IMP = 3001


def draw_editor(editor: Editor) -> None:
    """Walks to the first door and opens it, then places an imp and gives the floor a dream."""
    workspace, art = editor.workspace, editor.workspace.art
    pygame.display.set_mode(FIRST_SIZE)
    pygame.event.post(pygame.Event(pygame.VIDEORESIZE))
    editor.frame()
    for action in [Action(forward=1)] * 120 + [Action(use=True)] + [Action(forward=1)] * 30:
        workspace.step(action)
    player, view = workspace.game.state.player, editor.ui.layout.view
    place_thing(workspace, IMP, round(player.x) + 88, round(player.y) + 40)
    floor = pick_in_view(workspace, view, (view.right - 140, view.y + 380))
    assert floor and floor.surface
    draft = workspace.draft.with_value(floor.surface, new_dream(art, workspace.draft, "flat"))
    dream = dream_at(art, draft, floor.surface)
    assert dream
    workspace.change(with_pin(draft, dream, True))
    editor.pointer.selection = floor
    editor.plan.centre.update(player.x, player.y)
    editor.plan.zoom(3, editor.plan.rect.center)
    for _ in range(3):
        editor.frame()
    picture = Image.frombytes("RGB", FIRST_SIZE, pygame.image.tobytes(editor.ui.screen, "RGB"))
    picture.save(Path(__file__).with_name("editor.webp"), quality=90)


if __name__ == "__main__":
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    with Game(engine="native") as game, closing(Editor(game)) as editor:
        draw_editor(editor)
