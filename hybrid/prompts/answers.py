"""Says in a plain sentence what some edits do."""

import re
from collections import Counter
from typing import Any

from logic.language.names import spoken

_POINT = r"(?:sides|sectors)\.\d+"
# For each path: what to say, or what to say for true or some text and for false or none.
_SETTINGS: dict[str, str | tuple[str, str]] = {
    r"actors\.\d+\.health": "",
    r"player\.(?:weapons|keys)\.(\w+)": ("gave you the {name}", "took away your {name}"),
    r"player\.weapon": "",
    r"player\.(?:ammo\.)(\w+)": "{verb} your {name} {amount}",
    r"player\.(health|armor)": "{verb} your {name} {amount}",
    r"player\.powers\.(\w+)": ("gave you {name} for {seconds} seconds", "ended your {name}"),
    r"player\.god": ("made you unable to be hurt", "made you mortal again"),
    r"player\.flies": ("let you fly", "put you back on the ground"),
    r"player\.endless_ammo": ("made your ammo endless", "made your shots use ammo again"),
    r"player\.(speed|damage)": "set your {name} to {value} times the usual",
    r"world\.(gravity|friction)": "{verb} {name} {amount}",
    r"sectors\.all\.light": "{verb} the level's light {amount}",
    r"sectors\.\d+\.light": "changed the light",
    r"sectors\.\w+\.damage": ("made the floor hurt", "made the floor safe"),
    r"look": ("set the look to {value}", "cleared the look"),
    r"camera": "switched to the {value} camera",
    r"materials\.(walls|floors|ceilings)": ("covered the {name} in {value}", "gave the {name} their own look back"),
    rf"materials\.{_POINT}.*": ("covered that surface in {value}", "gave a surface its own look back"),
    r"(.*)": "{verb} {name} {amount}",
}


def describe(edits: list[dict[str, Any]]) -> list[str]:
    """Returns the lines for a console: one sentence, or none for no edits."""
    spawned = Counter[str]()
    for edit in (each for each in edits if "spawn" in each):
        spawned[edit["spawn"]] += edit["count"] if isinstance(edit.get("count"), int) else 1
    removed = sum(isinstance(edit.get("remove"), int) for edit in edits)
    killed = sum(
        bool(re.fullmatch(r"actors\.\d+\.health", edit.get("set", ""))) and edit.get("to") == 0 for edit in edits
    )
    new = _listed([_counted(count, spoken(kind)) for kind, count in spawned.items()], " and ")
    deeds = [f"replaced {_counted(removed, 'actor')} with {new}" if new and removed else ""]
    deeds += [
        f"brought in {new}" * (bool(new) and not removed),
        f"removed {_counted(removed, 'actor')}" * (bool(removed) and not new),
    ]
    deeds += [f"killed {_counted(killed, 'actor')}" * bool(killed), *map(_deed, edits)]
    if not (told := list(dict.fromkeys(filter(None, deeds)))):
        return ["Done."] * bool(edits)
    for opening in ("gave you ", "took away ", "set your ", "changed your "):  # said once for all that it fits
        if len(alike := [each for each in told if each.startswith(opening)]) > 1:
            told[told.index(alike[0])] = opening + _listed([each.removeprefix(opening) for each in alike], " and ")
            told = [each for each in told if each not in alike[1:]]
    sentence = _listed(told, ", and ")
    return [f"{sentence[0].upper()}{sentence[1:]}."]


def _listed(parts: list[str], last_joint: str) -> str:
    return last_joint.join(filter(None, (", ".join(parts[:-1]), parts[-1] if parts else "")))


def _counted(count: int, name: str) -> str:
    if count == 1:
        return f"{'an' if name[0] in 'aeiou' else 'a'} {name}"
    head, of, tail = name.partition(" of ")
    return f"{count} {head}{'es' if head.endswith(('s', 'ch', 'x')) else 's'}{of}{tail}"


def _deed(edit: dict[str, Any]) -> str:
    if moved := re.fullmatch(r"sectors\..+\.(floor|ceiling)", edit.get("set", "")):
        if isinstance(edit.get("by"), int | float):
            return f"{'raised' if edit['by'] > 0 else 'lowered'} the {moved[1]} by {abs(edit['by']):g}"
        return "set the doors in motion" if moved[1] == "ceiling" and "over" in edit else f"moved the {moved[1]}"
    if "set" in edit:
        return _setting(edit)
    if "light" in edit:
        return f"placed a {edit.get('colour', 'white')} light" if edit.get("radius") != 0 else "took your lights away"
    if "end" in edit:
        return "finished the level" if edit["end"] == "win" else "killed you"
    return f"removed every {spoken(edit['remove'])}" if isinstance(edit.get("remove"), str) else ""


def _setting(edit: dict[str, Any]) -> str:
    value = edit.get("to", edit.get("by"))
    found, form = next(
        (found, form) for path, form in _SETTINGS.items() if (found := re.fullmatch(path, edit["set"], re.S))
    )
    shown = f"{value:g}" if isinstance(value, float) else "your picture" if str(value).startswith("data:") else value
    verb, amount = ("set", f"to {shown}") if "to" in edit else ("changed", f"by {shown}")
    name, seconds = spoken(found[1]) if found.groups() else "", round(value / 35) if isinstance(value, int) else value
    chosen = form if isinstance(form, str) else form[not value]
    return chosen.format(name=name, value=shown, verb=verb, amount=amount, seconds=seconds)
