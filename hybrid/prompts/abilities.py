"""The edits of prompts about what the player can do."""

from hybrid.prompts.actors import Edits
from hybrid.prompts.request import Request
from logic.rules.figures import MAX_HEALTH
from logic.world.action import TICS_PER_SECOND

_USUAL_POWER_TICS = 120 * TICS_PER_SECOND


def speed(request: Request, usual: float) -> Edits | None:
    """Twice as slow is half as fast."""
    factor, said = request.factor(), request.take({"slow", "slower", "slowly", "fast", "faster"})
    is_slowing = any(word.startswith("slow") for word in said)
    if said and is_slowing != (usual < 1) and factor is None:
        return None
    return [
        {"set": "player.speed", "to": usual if factor is None else 1 / factor if is_slowing and factor > 1 else factor}
    ]


def damage(request: Request) -> Edits | None:
    if request.take({"instakill"}):
        return [{"set": "player.damage", "to": MAX_HEALTH}]
    if not request.take({"damage", "stronger", "powerful"}) or {"take", "taken", "takes"} & {*request.words}:
        return None
    factor = request.factor()
    return [{"set": "player.damage", "to": 1 if request.take({"normal", "reset"}) else 2 if factor is None else factor}]


def endless_ammo(request: Request) -> Edits | None:
    if not (request.take({"infinite"}) and request.take({"ammo"})):
        return None
    return [{"set": "player.endless_ammo", "to": not request.take({"off", "disable", "stop", "remove", "no", "end"})}]


def invulnerable(request: Request) -> Edits | None:
    """The power-up runs out, and turns the picture negative meanwhile. God mode does neither."""
    tics, is_power = request.tics(), request.take({"invulnerable", "invulnerability", "while"})
    if (tics or is_power) and not request.take({"forever", "permanently", "permanent"}):
        return [{"set": "player.powers.invulnerability", "to": tics or _USUAL_POWER_TICS}]
    request.take({"forever", "permanently", "permanent"})
    return [{"set": "player.god", "to": True}]


def invisible(request: Request) -> Edits | None:
    return [{"set": "player.powers.invisibility", "to": request.tics() or _USUAL_POWER_TICS}]
