"""What the rules show over the picture: messages, and the readouts of `[hud]`."""

from logic.engines.native.editing import Editor
from logic.engines.native.world import World
from logic.io.errors import UserError
from logic.rules.campaign import Chapter, Readout
from logic.rules.expressions import read_expression
from logic.rules.texts import as_number, as_time, expressions_in, filled
from logic.world.state import Gauge


class Display:
    """Only reads the world, so that showing a value never changes play."""

    def __init__(self, world: World, editor: Editor, file: str) -> None:
        self._world, self._editor, rules, level = world, editor, world.rules, world.level.name.lower()
        self._readouts = {name: each for name, each in rules.hud.items() if each.map in ("", level)}
        tables = {"game": rules.game, f"maps.{level}": rules.maps.get(level, Chapter())}
        for table, values in (tables | {f"hud.{name}": each for name, each in self._readouts.items()}).items():
            for key, value in values:
                is_expression = key in ("counter", "countdown", "bar", "most", "when")
                for text in ([value] if is_expression else expressions_in(value)) if isinstance(value, str) else ():
                    self._check(f"{file}: {table}.{key}", text)

    def written(self, text: str) -> str:
        return filled(text, self._value)

    def message(self) -> str:
        return "\n".join(text for text, until in self._world.messages if self._world.clock < until)

    def gauges(self) -> tuple[Gauge, ...]:
        return tuple(
            self._gauge(each) for each in self._readouts.values() if each.when is None or self._value(each.when)
        )

    def _gauge(self, readout: Readout) -> Gauge:
        text, share = self.written(readout.text), None
        if readout.counter is not None:
            text += f" {as_number(self._value(readout.counter))}"
        if readout.countdown is not None:
            text += f" {as_time(self._value(readout.countdown))}"
        if readout.bar is not None:
            most = self._value(readout.most)
            share = min(max(self._value(readout.bar) / most, 0), 1) if most > 0 else 0
        return Gauge(text.strip(), share, readout.colour, readout.corner)

    def _value(self, given: object) -> float:
        try:
            return self._editor.evaluate(given)
        except UserError:  # such as a share of nothing
            return 0

    def _check(self, where: str, text: str) -> None:
        try:
            self._editor.check_expression(text)
            if "random" in read_expression(text).paths:
                raise UserError("it is shown again and again, so it cannot be random. Set a variable instead.")
        except UserError as error:
            raise UserError(f"{where}: {error}") from None
