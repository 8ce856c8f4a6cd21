"""The edits of prompts about what the player has."""

import re

from hybrid.prompts.actors import Edits
from hybrid.prompts.request import Request
from logic.io.errors import UserError
from logic.language.names import spoken
from logic.rules.kinds import Gift
from logic.world.state import AMMO, KEYS, WEAPON_SLOTS

_AMMO_WORDS = {word: name for name in AMMO for word in (name, name[:-1])} | {"missiles": "rockets"}
_MORE = {"more", "extra", "another", "add", "give", "increase", "gain", "plus"}
_EVERY = {"all", "every", "arsenal"}
_SHOTGUN_SHELLS = re.compile(r"\b(?:shotgun|pistol|chaingun|plasma|energy) (shells|bullets|cells)\b")


def give(request: Request) -> Edits | None:
    request.text = _SHOTGUN_SHELLS.sub(r"\1", request.text)
    if request.take({"only"}):
        return _only_weapon(request)
    gifts = {name: request.kinds[name].gives for name, _ in request.named()}
    if lifeless := [name for name, gift in gifts.items() if not gift]:
        raise UserError(f"A {spoken(lifeless[0])} cannot be carried.")
    edits = [edit for gift in gifts.values() if gift for edit in _gift(request, gift)]
    if request.take(_EVERY) or request.take({"keys", "keycards"}):
        for word, names in (("weapon", WEAPON_SLOTS), ("key", KEYS[:3])):
            if request.take({word, f"{word}s", *(("gun", "guns", "arsenal") if word == "weapon" else ("keycards",))}):
                edits += [{"set": f"player.{word}s.{name}", "to": True} for name in names]
    if request.take({"armor"}):
        edits += armor(request) or []
    return edits + (_ammo(request) or []) or None


def _only_weapon(request: Request) -> Edits | None:
    """As in "chainsaw only". The fists stay."""
    gifts = [request.kinds[name].gives for name, _ in request.named()]
    if len(gifts) != 1 or not (gifts[0] and gifts[0].weapon):
        return None
    others = [name for name in request.state.player.weapons if name not in ("fist", gifts[0].weapon)]
    return _gift(request, gifts[0]) + [{"set": f"player.weapons.{name}", "to": False} for name in others]


def take(request: Request) -> Edits | None:
    gifts = [gift for name, _ in request.named() if (gift := request.kinds[name].gives)]
    paths = [f"weapons.{gift.weapon}" for gift in gifts if gift.weapon] + [
        f"keys.{gift.key}" for gift in gifts if gift.key
    ]
    if request.take({"weapons", "guns"}) or "disarm" in request.words:
        paths += [f"weapons.{name}" for name in request.state.player.weapons if name != "fist"]
    paths += [f"keys.{key}" for key in KEYS if request.take({"keys"})]
    ammo = [_AMMO_WORDS[word] for word in request.take(_AMMO_WORDS)] or AMMO * bool(request.take({"ammo"}))
    emptied = [*(f"ammo.{name}" for name in ammo), *request.take({"armor"})]
    edits: Edits = [{"set": f"player.{path}", "to": False} for path in paths]
    return edits + [{"set": f"player.{path}", "to": 0} for path in emptied] or None


def heal(request: Request) -> Edits | None:
    if re.search(r"\bmax(?:imum)? health\b.*\d|(?:increase|raise|double) (?:my |the )?max", request.text):
        raise UserError("The most that a pickup heals is part of the rules. A prompt can set your health itself.")
    return _counter(request, "health", max(100, request.state.player.health))


def hurt(request: Request) -> Edits | None:
    return [{"set": "player.health", "by": -abs(int(request.number() or 25))}]


def armor(request: Request) -> Edits | None:
    return _counter(request, "armor", 200) if request.take({"armor"}) else None


def _counter(request: Request, path: str, full: int) -> Edits:
    number = request.number()
    request.take({"percent"} if path in ("health", "armor") else ())
    if number is not None and number != int(number):
        raise UserError(f"{path} must be a whole number, not {number:g}.")
    is_added = number is not None and (request.take({"by"}) or (request.take(_MORE) and "to" not in request.words))
    return [{"set": f"player.{path}", "by" if is_added else "to": full if number is None else int(number)}]


def _ammo(request: Request) -> Edits | None:
    most, edits = request.state.player.max_ammo, []
    for word in request.take(_AMMO_WORDS) or AMMO * bool(request.take({"ammo", "reload", "resupply"})):
        count = re.search(rf"(?<!\S)-?\d+ (?:more |extra )?(?:{word}|ammo)\b|(?:{word}|ammo) to -?\d+", request.text)
        own = request.part(f"{' '.join(set(request.words) & _MORE)} {count[0]}" if count else "")
        edits += _counter(own, f"ammo.{_AMMO_WORDS[word]}", most[_AMMO_WORDS[word]])
    return edits


def _gift(request: Request, gift: Gift) -> Edits:
    player, edits = request.state.player, list[dict]()
    if gift.weapon:
        slot = request.scene.engine.rules.weapons[gift.weapon].slot
        edits += [{"set": f"player.weapons.{gift.weapon}", "to": True}]
        edits += [{"set": "player.weapon", "to": slot}] * (slot != player.weapon or gift.weapon != player.weapon_kind)
    # A weapon comes with enough to try it out.
    rounds = {name: count * (3 if gift.weapon else 1) for name, count in gift.ammo.items()}
    edits += [{"set": f"player.ammo.{name}", "by": count} for name, count in rounds.items()]
    if gift.key:
        edits += [{"set": f"player.keys.{gift.key}", "to": True}]
    if gift.power:
        edits += [{"set": f"player.powers.{gift.power}", "to": getattr(request.world.rules.powers, gift.power, 1)}]
    for name, added, most in (("health", gift.health, gift.most_health), ("armor", gift.armor, gift.most_armor)):
        if added:
            edits += [{"set": f"player.{name}", "to": max(min((has := getattr(player, name)) + added, most), has)}]
    return edits
