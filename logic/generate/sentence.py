"""Reads what a sentence such as "a dark maze with two keys" asks of a level. What it cannot grant, it names."""

import re
import warnings
from collections.abc import Iterator
from typing import Any

from logic.generate.spec import ANY, BOSS, MAX_MONSTERS, MAX_ROOMS, MAX_SECRETS, LevelSpec, Order
from logic.generate.vocabulary import AMOUNTS, FILLERS, HINTS, LIQUIDS, LOOKS, OPPOSITES, PLACES, QUALITIES, SIZES
from logic.io.errors import UserError
from logic.language.names import KEY_COLOURS, find_kinds, spoken, tidy
from logic.rules.loader import RulesFile, load_rules

_READ = "~"  # takes the place of each letter that has been understood, so that the rest stay where they are
_JOINS = "and|or|with|of|in|to|the|that|but|at|on|for|where|an?|many|few"
_WORD = rf"(?!(?:{_JOINS}) )[a-z]+ "
_AMOUNT = re.compile(rf"\b(?:(?:at least|exactly|about|around|all) )?(-?\d+|an?|many|few) ((?:{_WORD}){{0,2}})$")
_ONLY = re.compile(rf"\b(only|just|nothing but|except(?: for)?) (?:the |an? |\d+ |{_WORD}){{0,2}}$")
_SIZE = "|".join(sorted(SIZES, key=len, reverse=True))
_MONSTERS = r"monsters?|enemies|enemy|combat|bad guys"
_SUPPLIES = r"(?:ammo|health|armor)"
_BOSS_ROOM, _WIDE_BOSS_ROOM = 30, 44  # cells from its middle to its walls


def read_spec(sentence: str) -> LevelSpec:
    """Words that have no effect on the level are named in a warning."""
    if isinstance(sentence, str) and not sentence.strip():
        return LevelSpec()
    reader = _Reader(_normalise(sentence))
    spec = reader.read()
    if unknown := [word for word in re.findall(r"-?\w+", reader.text) if word not in FILLERS]:
        words = ", ".join(dict.fromkeys("no" if word == "0" else word for word in unknown))
        warnings.warn(f"These words mean nothing to the level generator: {words}.", stacklevel=2)
    return spec


def _normalise(sentence: str) -> str:
    """Writes each amount as a number, "few" or "many", before the thing that it counts."""
    tidy(sentence, "A level's description")  # which refuses what is not a short text
    text = tidy(re.sub(r"(?i)\bfew\b", "scant", sentence), "A level's description")
    for amount, pattern in AMOUNTS.items():
        text = re.sub(rf"\b(?:{pattern})\b", amount, text)
    text = re.sub(r"\b(\w+) free\b", r"0 \1", re.sub(r"\b(\w+) (?:infested|filled)\b", r"many \1", text))
    text = re.sub(rf"\b({_SUPPLIES}) (?:is |should be )?(many|few|tight)\b(?= ,| and| but|$)", r"\2 \1", text)
    text = re.sub(rf"\btight(?= {_SUPPLIES})", "few", text)
    for _ in range(3):  # an amount covers the whole of a list
        text = re.sub(r"\b0 (\w+(?: \w+)?) (?:n?or|,(?= \w+(?: , \w+)* (?:, )?n?or\b)) (?!0)", r"0 \1 , 0 ", text)
        text = re.sub(
            rf"\b(0|many|few) ({_SUPPLIES}(?: packs| pickups)?) (?:and|,) (?={_SUPPLIES})", r"\1 \2 , \1 ", text
        )
    return text


class _Reader:
    """Strikes out the words of a sentence as it understands them."""

    def __init__(self, text: str) -> None:
        self.text, self.wanted, self._hints = text, dict[str, Any](), dict[str, Any]()
        # The head names the level itself, and what follows names its parts.
        turn = re.search(r"\w (with|that|where|which|ending|leading|and an?|then|featuring|containing)\b", text)
        self._head = turn.start(1) if turn else len(text)

    def read(self) -> LevelSpec:
        self._read_keys()
        self._read_things()
        self._read_fittings()
        self._read_supplies()
        self._read_liquids()
        self._read_rooms()
        self._read_qualities()
        wanted = self._hints | self.wanted
        keys, rooms = wanted.get("keys") or 0, wanted.get("rooms")
        if keys and wanted.get("doors") == 0:
            raise UserError("A level with no doors can have no keys. Leave out one or the other.")
        if rooms is not None:
            _within(rooms, max(keys, wanted.get("lifts", 0)) + 1, MAX_ROOMS, "rooms")
        return LevelSpec(**wanted)

    def _strike(self, start: int, end: int) -> None:
        self.text = self.text[:start] + re.sub(r"[^ ,]", _READ, self.text[start:end]) + self.text[end:]

    def _find(self, pattern: str) -> list[re.Match[str]]:
        return list(re.finditer(rf"\b(?:{pattern})\b", self.text))

    def _grant(self, found: re.Match[str], group: int = 0, **meaning: Any) -> bool:
        """A word that goes against an earlier one is left in the text, and so is named in the warning."""
        if any(self.wanted.get(name, value) != value for name, value in meaning.items()):
            return False
        self.wanted |= meaning
        self._strike(*found.span(group))
        return True

    def _amount(self, found: re.Match[str]) -> int | str | None:
        """Reads the number, "few" or "many" that stands before a noun."""
        if not (said := _AMOUNT.search(self.text[: found.start()])):
            return None
        self._strike(said.start(), said.end(1))
        if said[1] in ("a", "an"):
            return None if found[0].endswith("s") and not found[0].endswith(("ss", "us")) else 1
        return said[1] if said[1].isalpha() else int(said[1])

    def _counted(self, pattern: str) -> Iterator[tuple[re.Match[str], int | str | None]]:
        for found in self._find(pattern):
            yield found, self._amount(found)

    def _place(self, found: re.Match[str]) -> str:
        between = r"(?:(?!(?:and|with|but) )[^ ,]+ ){0,2}?"
        for place, (before, after) in PLACES.items():
            if said := re.search(rf"\b({before}) {between}$", self.text[: found.start()]) or re.compile(
                rf" {between}({after})\b"
            ).match(self.text, found.end()):
                self._strike(*said.span(1))
                return place
        return ""

    def _read_keys(self) -> None:
        hue, named = "|".join(KEY_COLOURS), []
        for found in self._find(rf"(?:{hue})(?=(?: (?:,|and|an?|the|skull|locked|{hue}))* (?:key|door))"):
            if not self.text[: found.start()].endswith("0 "):
                named.append(found[0])
                # The colour gives way to a mark, so that a number before it still counts the keys after it.
                self.text = self.text[: found.start()] + "k" * len(found[0]) + self.text[found.end() :]
        colours, counts = tuple(dict.fromkeys(named)), []
        for found, amount in self._counted(
            r"(skull )?(?:key ?cards?|keys?)(?: hunt| hunting)?|locked doors?|k{3,} doors?"
        ):
            usual = len(colours) or 1 + found[0].endswith(("s", "hunt", "hunting"))
            counts.append(amount if isinstance(amount, int) else {"many": 3, "few": 2}.get(amount or "", usual))
            self._grant(found, **({"has_skull_keys": True} if found[1] else {}))
        for found in self._find("k{3,}"):
            self._strike(*found.span())
        self.wanted["key_colours"] = colours
        if counts:
            self.wanted["keys"] = max(_within(max(counts), 0, len(KEY_COLOURS), "keys"), len(colours))

    def _read_things(self) -> None:
        kinds = load_rules(RulesFile()).actors
        known = [name for name, kind in kinds.items() if kind.number and (kind.speed or not kind.monster)]
        known = [name for name in known if name not in ("pistol", "techpillar", "column")]
        named = find_kinds(self.text, [name for name in known if not getattr(kinds[name].gives, "key", None)])
        monsters, items, only = list[Order](), list[Order](), False
        for name, found in named:
            is_monster, is_only = kinds[name].monster, self._is_only(found)
            amount, place = self._amount(found), self._place(found)
            title = re.compile(r" (?:as (?:the|an?) )?(?:final )?boss(?: fight| battle)?\b").match(
                self.text, found.end()
            )
            self._strike(found.start(), title.end() if title and is_monster else found.end())
            if title and is_monster:
                amount, place = 1 if amount is None else amount, place or "end"
            if amount is None and not re.search(r"(?<![su])s$|men$|bi$", found[0]):
                amount = 1 if place or not is_monster or kinds[name].health >= 1000 else None
            if amount == "many" and is_monster:
                self._hints["crowd"] = 1.6
            count = (
                amount if isinstance(amount, int) else {"few": 3, "many": None if is_monster else 20}.get(amount or "")
            )
            _within(count or 0, 0, MAX_MONSTERS, f"of {spoken(name)}")
            (monsters if is_monster else items).append(Order(name, count, place))
            only |= is_only and is_monster
            if is_only and (gift := kinds[name].gives) and gift.weapon:
                self.wanted["has_other_weapons"] = False
        for found in self._find(r"(?:only|just) (?:the |an? )?pistol|pistol only|0 weapons"):
            self._grant(found, has_other_weapons=False)
        for found, amount in self._counted(r"boss(?: fight| battle)?"):
            self._place(found)
            self._strike(*found.span())
            if amount != 0 and not any(order.place == "end" for order in monsters):
                monsters.append(Order(BOSS, 1, "end"))
        self._read_cast(monsters, only)
        self.wanted |= {"items": tuple(items)} if items else {}
        if any(order.place == "secret" for order in (*items, *monsters)):
            self._hints["secrets"] = 2

    def _is_only(self, found: re.Match[str]) -> bool:
        said = _ONLY.search(self.text[: found.start()]) or re.compile(r" (only)\b").match(self.text, found.end())
        if said:
            self._strike(*said.span(1))
        return bool(said)

    def _read_cast(self, monsters: list[Order], only: bool) -> None:
        """Kinds that are named are the only ones, unless they are bosses or the sentence speaks of monsters too."""
        has_others = not only and not any(order.count != 0 and not order.place for order in monsters)
        for found, amount in self._counted(_MONSTERS):
            self._strike(*found.span())
            has_others = not only and not isinstance(amount, int)
            if isinstance(amount, int) and amount:
                monsters.append(Order(ANY, _within(amount, 0, MAX_MONSTERS, "monsters")))
            elif amount is not None:
                self.wanted["crowd"] = {0: 0, "few": 0.25, "many": 2}[amount]
        kinds = load_rules(RulesFile()).actors
        if any(order.count != 0 and order.place == "end" for order in monsters):
            self._hints |= {"great_room": _BOSS_ROOM, "ends_in_great_room": True}
        elif any(order.count != 0 and order.kind in kinds and kinds[order.kind].radius > 32 for order in monsters):
            self._hints["great_room"] = _BOSS_ROOM
        if any(order.count != 0 and order.kind in kinds and kinds[order.kind].radius > 64 for order in monsters):
            self._hints["great_room"] = _WIDE_BOSS_ROOM
        self.wanted |= {"monsters": tuple(monsters), "has_other_monsters": has_others} if monsters else {}

    def _read_fittings(self) -> None:
        for pattern, name, usual, most in (
            (r"secrets?(?: rooms?| areas?)?|hidden (?:rooms?|areas?|passages?)", "secrets", (2, 3, 6), MAX_SECRETS),
            (r"lifts?|elevators?", "lifts", (2, 3, 5), MAX_ROOMS - 1),
            (r"loops?(?: back)?(?: on itself)?|shortcuts?|multiple (?:routes|paths)", "loops", (2, 3, 5), MAX_SECRETS),
        ):
            for found, amount in self._counted(pattern):
                count = amount if isinstance(amount, int) else usual[("few", None, "many").index(amount)]
                self._grant(found, **{name: _within(count, 0, most, name)})
        for pattern, name, values in (
            (r"doors?", "doors", {"0": 0, "few": 0.15, "many": 0.9, "": 0.9}),
            (r"stairs|steps|staircases?|stairways?", "has_stairs", {"0": False, "many": True, "": True}),
            (r"pillars|columns|pillared", "has_pillars", {"0": False, "many": True, "": True}),
        ):
            for found in self._find(rf"(?:({'|'.join(filter(None, values))}) (?:{_WORD})?)?({pattern})"):
                if self._grant(found, 2, **{name: values[found[1] or ""]}) and found[1]:
                    self._strike(*found.span(1))

    def _read_supplies(self) -> None:
        for found in self._find(r"(?:(0|few|many) )?(ammo|health|armor|supplies|resources)(?: pickups?| items)?"):
            amount, meaning = ("0", "few", None, "many").index(found[1]), dict[str, Any]()
            if found[2] in ("ammo", "supplies", "resources") and amount:  # with none, no level could be finished
                meaning |= {"ammo": (0, 1.3, LevelSpec.ammo, 6)[amount]}
            if found[2] in ("health", "supplies", "resources"):
                meaning |= {"health": (0, 0.35, 1, 2.5)[amount]}
            if found[2] == "armor":
                meaning |= {"armor": (0, 1, 1, 4)[amount]}
            if meaning:
                self._grant(found, **meaning)

    def _read_liquids(self) -> None:
        liquid, pools = "|".join(LIQUIDS), r"(?:pools?|pits?|moats?)"
        for found in self._find(rf"(?:(0|many) )?(?:{pools} of )?({liquid})(?: {pools}| waste| floors?)?"):
            name = "banned_liquids" if found[1] == "0" else "liquids"
            self.wanted[name] = tuple(dict.fromkeys((*self.wanted.get(name, ()), LIQUIDS[found[2]])))
            self._hints |= {} if found[1] == "0" else {"pools": 0.8 if found[1] else 0.5}
            self._strike(*found.span())
        for found in self._find(r"(0 )?(?:pools?|pits|(?:damaging|hurting) floors?|hazards)"):
            self._grant(found, pools=0 if found[1] else 0.5)

    def _read_rooms(self) -> None:
        is_one_room = re.match(rf"(?:\w+ ){{0,3}}?an? (?:{_WORD}|~+ ){{0,3}}room\b", self.text[: self._head])
        if is_one_room and not (self.wanted.get("keys") or self.wanted.get("lifts")):
            self.wanted["rooms"] = 1
        for found in self._find(
            rf"(?:(?:about|around|exactly|just|only) )?(-?\d+)(?= (?:{_WORD}){{0,2}}(rooms?|arena)\b)"
        ):
            is_level = found.start() < self._head if found[1] == "1" else found[2] != "arena" and found[1] != "0"
            if is_level:
                self._grant(found, rooms=int(found[1]))
        for found in self._find(
            rf"(long|wide)(?= (?:, )?(?:{_WORD}){{0,2}}(?:corridors?|hallways?|tunnels?|passages?))"
        ):
            self._grant(found, **({"has_long_passages": True} if found[1] == "long" else {"passage_width": 8}))
        for found in self._find(rf"({_SIZE}) (?:{_WORD})?(rooms|halls|chambers|spaces|areas|arenas)|halls|arenas"):
            if self._grant(
                found, 1 if found[1] else 0, room_scale=0.7 if found[1] and SIZES[found[1]][0] < 10 else 1.5
            ):
                self._strike(*found.span(2 if found[1] else 0))
        for found in self._find(rf"(?:({_SIZE}) (?:, )?(?:{_WORD}|~+ ){{0,3}}?)?(arena|courtyard|hall|chamber|room)"):
            self._read_great_room(found)
        for found in self._find(_SIZE):
            is_level = found.start() < self._head or re.match(r"$| (?:,|and|level|map)", self.text[found.end() :])
            if is_level and not re.search(r"\b(?:not|0) (?:too |very )?$", self.text[: found.start()]):
                self._grant(found, size=SIZES[found[0]][0])

    def _read_great_room(self, found: re.Match[str]) -> None:
        size, noun, is_level = found[1], found[2], found.start(2) < self._head
        reach = SIZES[size][1] if size else 32
        is_small_part = reach < 28 and not (noun == "arena" or self.wanted.get("rooms") == 1)
        if (noun in ("room", "chamber") and not size) or is_small_part or self.text[: found.start()].endswith("0 "):
            return
        if self._grant(found, 2, great_room=reach):
            self._strike(*found.span(1 if size else 2))
            self.wanted |= {"has_courtyard": True} if noun == "courtyard" else {}
            self.wanted |= {"is_arena": True} if noun == "arena" and is_level else {}
            if noun == "arena" or re.search("|".join(PLACES["end"]), self.text):
                self.wanted |= {"ends_in_great_room": True} if self._place(found) == "end" or noun == "arena" else {}

    def _read_qualities(self) -> None:
        for found in self._find(r"(?:mix of )?(?:indoors? and outdoors?|outdoors? and indoors?)"):
            self._grant(found, sky=0.5)
        words, looks = "|".join(sorted({*QUALITIES, *HINTS, *LOOKS}, key=len, reverse=True)), []
        for found in self._find(rf"((?:not|0|never) (?:too |very |an? )?)?(?:many )?({words})"):
            meaning = QUALITIES.get(found[2], {})
            if found[1]:
                if meaning := OPPOSITES.get(next(iter(meaning.items()), ("", None)), {}):
                    self._grant(found, **meaning)
            elif "theme" in meaning and "theme" in self.wanted and found.start() > self._head:
                continue  # it names a part, such as a mansion's library, and no such room is built
            elif meaning:
                self._grant(found, **meaning)
            elif found[2] in LOOKS:
                looks.append(LOOKS[found[2]])
                self._grant(found)
            elif self._grant(found):
                self._hints = HINTS[found[2]] | self._hints
        self.wanted |= {"look": ", ".join(dict.fromkeys(looks))} if looks else {}
        self._hints |= {"sky": 0.6} if {"rain", "snow", "sunlight"} & set(looks) else {}


def _within(count: int, least: int, most: int, what: str) -> int:
    if not least <= count <= most:
        raise UserError(f"This level can have from {least} to {most} {what}, not {count}.")
    return count
