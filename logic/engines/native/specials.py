"""What each line of a level does, whichever format's numbers it is written in."""

import numpy as np

from logic.io.errors import UserError
from logic.rules.encodings import Keys, split_keys
from logic.rules.machinery import Effect, LineSpecial
from logic.rules.schema import Rules
from logic.wad.level import WAYS, Level

_PLANNED_AS = {"use": "use", "push": "use", "walk": "walk", "shot": "shot", "missile": "shot"}


def read_specials(level: Level, rules: Rules) -> tuple[dict[int, LineSpecial], dict[str, Effect]]:
    """Returns each line's special, leaving out unknown ones, and the effects that they name."""
    specials, effects = {}, dict(rules.effects)
    for index in np.flatnonzero(level.lines["special"]).tolist():
        number = int(level.lines["special"][index])
        if level.doom_numbering and number in rules.lines:
            specials[index] = rules.lines[number]
            continue
        name, keys = _decode(level, rules, index, number)
        if keys is not None:
            try:
                specials[index], effects[name] = split_keys(name, keys)
            except UserError as error:
                raise UserError(f"The rules' encodings have a mistake for line special {number}: {error}") from None
    return specials, effects


def _decode(level: Level, rules: Rules, index: int, number: int) -> tuple[str, Keys | None]:
    encodings = rules.encodings
    if level.doom_numbering:
        keys = encodings.of_boom(number)
        return f"generalised {(keys or {}).get('type')} {number}", keys
    own = level.line_actions[index]
    values = own["arguments"].tolist()
    if (keys := encodings.of_hexen(number, values)) is None:
        return "", None
    # The player's first way is the one that a route is planned by. `activate` allows the others too.
    way = int(own["player" if own["player"].any() else "monsters"].argmax())
    flags: Keys = {"by": _PLANNED_AS[list(WAYS)[way]] if own["player"][way] or own["monsters"][way] else "nothing"}
    flags |= {"player": bool(own["player"][way]), "repeats": bool(level.lines["repeats"][index])}
    flags["monsters"] = bool(own["monsters"][way] or keys.get("monsters"))
    flags["behind"] = not values[0] and keys["type"] not in ("teleport", "exit", "secret_exit")
    flags["lock"] = encodings.lock(int(own["lock"])) or keys.get("lock", "")
    action = encodings.actions[number]
    # Without the tag, so that the two sides of a door, and all doors alike, share an effect.
    figures = [value for name, value in zip(action.arguments, values, strict=False) if name != "tag"]
    return f"{action.name.lower()}({', '.join(map(str, figures))})", keys | flags
