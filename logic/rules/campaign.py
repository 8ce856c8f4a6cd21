"""What a rules file may say of the game as a whole, of each map, and of what is shown over the picture."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from logic.io.strict import Name, StrictModel
from logic.rules import figures as f
from logic.rules.kinds import check_tint
from logic.world.state import CORNERS

THE_END = "end"  # in place of a next map
Title = Annotated[str, Field(max_length=40)]
Text = Annotated[str, Field(max_length=500)]


class Campaign(StrictModel):
    """The `[game]` table."""

    title: Title = ""
    text: Text = ""  # under the title
    win: Text = ""
    lose: Text = ""
    lasting: list[Name] = []  # the variables that go on from level to level


class Chapter(StrictModel):
    """A `[maps.NAME]` table."""

    title: Title = ""
    before: Text = ""
    after: Text = ""
    next: Name = ""


class Readout(StrictModel):
    """A `[hud.NAME]` table: some text, which may be followed by a counter, a countdown or a bar."""

    text: Annotated[str, Field(max_length=120)] = ""
    counter: str | None = None
    countdown: str | None = None  # in seconds
    bar: str | None = None
    most: str | Annotated[float, Field(gt=0)] | None = None  # the value at which the bar is full
    colour: Annotated[Name, AfterValidator(check_tint)] = ""
    corner: Annotated[str, f.one_of(*CORNERS)] = CORNERS[0]
    when: str | None = None
    map: Name = ""

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        shown = [key for key in ("counter", "countdown", "bar") if getattr(self, key) is not None]
        if len(shown) > 1 or not (shown or self.text):
            raise ValueError("needs `text`, or one of `counter`, `countdown` and `bar`.")
        if (self.bar is None) != (self.most is None):
            raise ValueError("needs both `bar` and `most`, or neither.")
        return self
