"""`Inspector`: a selection's fields, as widgets."""

from collections.abc import Callable, Sequence
from functools import partial

import pygame
from pygame import Rect
from pygame_gui import UI_TEXT_ENTRY_FINISHED, UIManager
from pygame_gui.elements import UIButton, UIImage, UIScrollingContainer, UITextEntryLine

from hybrid.frontends.editor.draft import namespace_of
from hybrid.frontends.editor.fields import Field, read_number
from hybrid.frontends.editor.previews import preview
from hybrid.frontends.editor.theme import CHOSEN, DIM, GAP, INK, PANEL, ROW, button, render_text
from hybrid.frontends.editor.workspace import Workspace

_COLUMNS, _SCROLL_BAR, _STEPPER = 3, 22, 18
_LABEL_SHARE = 0.44


def _spelled(field: Field) -> str:
    value = "mixed" if field.is_mixed else field.value
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, str) else f"{round(value, 3):.10g}"


class _Page:
    """The widgets for one sequence of forms. They are slow to make, so each page is kept and filled in again."""

    def __init__(self, manager: UIManager, rect: Rect, forms: Sequence[str], press: Callable[[int, int], None]) -> None:
        width, column, y = (rect.w - _SCROLL_BAR) // _COLUMNS, 0, 2
        self.cells: list[Rect] = []
        for form in forms:
            # A material has the rest of its row for its dream.
            if column == _COLUMNS or (column and form in ("heading", "material")):
                column, y = 0, y + ROW
            self.cells.append(Rect(GAP + column * width, y, width - GAP, ROW - 2))
            column += _COLUMNS if form == "heading" else 1
        size = rect.w - _SCROLL_BAR, max(y + ROW, rect.h)
        self.container = UIScrollingContainer(rect, manager, allow_scroll_x=False)
        self.container.set_scrollable_area_dimensions(size)
        self.backdrop = UIImage(Rect((0, 0), size), pygame.Surface(size), manager, container=self.container)
        self.written: object = None
        self.widgets: dict[int, UIButton | UITextEntryLine] = {}
        for index, (form, cell) in enumerate(zip(forms, self.cells, strict=True)):
            place = self.value_place(cell)
            if form == "number":
                place.w -= 2 * _STEPPER
                self.widgets[index] = UITextEntryLine(place, manager, self.container)
                for x, text, steps in ((place.right, "-", -1), (place.right + _STEPPER, "+", 1)):
                    where = Rect(x, place.y, _STEPPER, place.h)
                    button(where, text, manager, self.container, partial(press, index, steps))
            elif form not in ("heading", "text"):
                self.widgets[index] = button(place, "", manager, self.container, partial(press, index, 0))

    @staticmethod
    def value_place(cell: Rect) -> Rect:
        label = round(cell.w * _LABEL_SHARE)
        return Rect(cell.x + label, cell.y, cell.w - label, cell.h)


class Inspector:
    """The panel that shows and edits the fields of the selection."""

    def __init__(self, manager: UIManager, rect: Rect, workspace: Workspace, choose: Callable[[Field], None]) -> None:
        """`choose` opens the picker for a material or another choice."""
        self._manager, self._rect, self._workspace, self._choose = manager, rect, workspace, choose
        self._pages: dict[tuple[str, ...], _Page] = {}
        self._page: _Page | None = None
        self._fields: Sequence[Field] = ()
        self._typing: tuple[Field, UITextEntryLine] | None = None

    @property
    def is_typing(self) -> bool:
        return self._typing is not None

    def widget(self, label: str) -> UIButton | UITextEntryLine:
        """The widget of the first field with that label."""
        assert self._page
        return next(each for index, each in self._page.widgets.items() if self._fields[index].label == label)

    def show(self, fields: Sequence[Field]) -> None:
        if (forms := tuple(field.form for field in fields)) not in self._pages:
            self._pages[forms] = _Page(self._manager, self._rect, forms, self._press)
        if (page := self._pages[forms]) is not self._page:
            self.stop_typing(keep=False)
            if self._page:
                self._page.container.hide()
            page.container.show()
        self._page, self._fields = page, fields
        for index, widget in page.widgets.items():
            text = _spelled(fields[index])
            if text != widget.text and not (self._typing and widget is self._typing[1]):
                widget.set_text(text)
            if isinstance(widget, UIButton) and widget.is_selected != (is_on := fields[index].value is True):
                (widget.select if is_on else widget.unselect)()
        self._write_labels(page)

    def feed(self, event: pygame.Event) -> None:
        """Call it after the manager has had the event."""
        if event.type == UI_TEXT_ENTRY_FINISHED:
            self.stop_typing()
        elif event.type == pygame.MOUSEBUTTONUP and self._page and not self._typing:
            for index, entry in self._page.widgets.items():
                if isinstance(entry, UITextEntryLine) and entry.is_focused:
                    self._typing = self._fields[index], entry
                    entry.edit_position, entry.select_range = len(entry.text), [0, len(entry.text)]

    def before_click(self, pixel: tuple[int, int]) -> None:
        """Clicking elsewhere enters what was typed."""
        if self._typing and not self._typing[1].rect.collidepoint(pixel):
            self.stop_typing()

    def stop_typing(self, keep: bool = True) -> None:
        if self._typing:
            (field, entry), self._typing = self._typing, None
            self._manager.set_focus_set(None)
            if keep and field.change and entry.get_text() != _spelled(field):
                field.change(read_number(field.label, entry.get_text()))

    def _press(self, index: int, steps: int) -> None:
        field = self._fields[index]
        assert field.change
        if field.form in ("material", "choice"):
            self._choose(field)
        else:
            field.change(
                field.value + steps * field.step if steps else not field.value if field.form == "flag" else None
            )

    def _write_labels(self, page: _Page) -> None:
        workspace = self._workspace
        shown = [(each.label, each.form in ("heading", "text", "material") and each.value) for each in self._fields]
        if page.written == (written := (shown, workspace.game.stream.appearance)):
            return
        page.written, sheet = written, pygame.Surface(page.backdrop.rect.size)
        sheet.fill(PANEL)
        for field, cell in zip(self._fields, page.cells, strict=True):
            place = page.value_place(cell)
            label = field.label.removesuffix(" flat") if field.address else field.label
            sheet.blit(render_text(label, DIM, 12), (cell.x, cell.y + 4), (0, 0, place.x - cell.x, cell.h))
            if field.form == "heading":
                sheet.blit(render_text(field.value, CHOSEN, 13), (cell.x, cell.y + 3))
            elif field.form == "text":
                sheet.blit(render_text(_spelled(field), INK), (place.x + GAP, cell.y + 2))
            elif field.address:
                material = workspace.art.surface(namespace_of(field.address), field.value)
                if picture := preview(workspace, material, cell.h):
                    sheet.blit(picture, picture.get_rect(midright=(place.x - 2, cell.centery)))
        page.backdrop.set_image(sheet)
