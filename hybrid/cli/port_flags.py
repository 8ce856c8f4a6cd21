"""Map editors' Test buttons call a Doom port with flags such as `-file a.wad b.wad -warp 1 2`. These become ours."""

from logic.io.errors import UserError

_RENAMED = {"-iwad": "--iwad", "-skill": "--skill", "+map": "--map"}
_SWITCHES = {"-nosound": "--no-sound", "-nomusic": "--no-music", "-window": "--windowed"}
_UNSUPPORTED = ("-nomonsters", "-fast", "-respawn", "-complevel")
_KNOWN = ("-file", "-warp", *_RENAMED, *_SWITCHES, *_UNSUPPORTED)


def translate(arguments: list[str]) -> list[str]:
    """`play` may be left out, since an editor is given only the program's path."""
    if arguments and arguments[0].lower() in _KNOWN:
        arguments = ["play", *arguments]
    if arguments[:1] != ["play"]:
        return arguments
    ours, waiting = [], list(arguments)
    while waiting:
        word = waiting.pop(0)
        if (flag := word.lower()) not in _KNOWN:
            ours.append(word)
            continue
        values = []
        while waiting and not waiting[0].startswith(("-", "+")):
            values.append(waiting.pop(0))
        ours += _our_flags(flag, values)
    return ours


def _our_flags(flag: str, values: list[str]) -> list[str]:
    if flag in _UNSUPPORTED:
        raise UserError(f"{flag} is not supported. Take it out of the map editor's settings for testing.")
    if flag in _SWITCHES:
        return [_SWITCHES[flag], *values]
    if flag == "-file":  # SLADE leaves it empty when a map has no other resources
        return [word for path in values for word in ("--wad", path)]
    if flag == "-warp":
        return ["--map", _map_name(" ".join(values).split())]
    if len(values) != 1:
        raise UserError(f"{flag} takes one value, not {len(values)}.")
    return [_RENAMED[flag], *values]


def _map_name(words: list[str]) -> str:
    numbers = [int(word) for word in words if word.isdecimal() and len(word) < 4]
    if len(words) == 1:
        return f"MAP{numbers[0]:02}" if numbers else words[0]
    if len(words) == len(numbers) == 2:
        return "E{}M{}".format(*numbers)
    raise UserError("-warp takes a map's number, as in -warp 7, or an episode and a map, as in -warp 2 3.")
