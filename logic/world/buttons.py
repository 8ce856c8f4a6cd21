"""ViZDoom's buttons, as scenarios and public recordings name them, and the `Action` that they amount to."""

from collections.abc import Mapping

from logic.world.action import Action

_WEAPONS = tuple(f"SELECT_WEAPON{slot}" for slot in range(1, 8))
BUTTONS = (
    *("MOVE_FORWARD", "MOVE_BACKWARD", "MOVE_LEFT", "MOVE_RIGHT", "TURN_LEFT", "TURN_RIGHT", "TURN180"),
    *("ATTACK", "USE", "SPEED", "STRAFE", *_WEAPONS),
    *("MOVE_FORWARD_BACKWARD_DELTA", "MOVE_LEFT_RIGHT_DELTA", "TURN_LEFT_RIGHT_DELTA"),
)
FORWARD_THRUST = {False: 25, True: 50}  # walking, running
STRAFE_THRUST = {False: 24, True: 40}
_TURN = {False: 3.515625, True: 7.03125}  # degrees a tic
_SLOW_TURN, _SLOW_TICS = 1.7578125, 5  # a key that has just gone down turns slowly, for aiming
_ROUND_TICS = 9  # that TURN180 takes


class Buttons:
    """Follows the buttons of one episode, since how far a key turns depends on how long it has been held."""

    def __init__(self) -> None:
        self._turning_tics, self._round_tics, self._wants_round = 0, 0, False

    def action(self, values: Mapping[str, float]) -> Action:
        """The next tic's action. A button that is not in `BUTTONS`, such as JUMP, has no part in it."""

        def axis(more: str, less: str) -> int:
            return bool(values.get(more)) - bool(values.get(less))

        run, left = bool(values.get("SPEED")), axis("TURN_LEFT", "TURN_RIGHT")
        self._turning_tics = self._turning_tics + 1 if values.get("TURN_LEFT") or values.get("TURN_RIGHT") else 0
        sidestep, left = (-left, 0) if values.get("STRAFE") else (0, left)
        turn = left * (_SLOW_TURN if self._turning_tics <= _SLOW_TICS else _TURN[run])
        is_new, self._wants_round = bool(values.get("TURN180")) > self._wants_round, bool(values.get("TURN180"))
        self._round_tics = _ROUND_TICS if is_new else max(self._round_tics - 1, 0)
        turn = 180 / _ROUND_TICS if self._round_tics else turn - values.get("TURN_LEFT_RIGHT_DELTA", 0)
        forward, strafe = axis("MOVE_FORWARD", "MOVE_BACKWARD"), axis("MOVE_RIGHT", "MOVE_LEFT") + sidestep
        ahead = forward * FORWARD_THRUST[run] + values.get("MOVE_FORWARD_BACKWARD_DELTA", 0)
        aside = strafe * STRAFE_THRUST[run] + values.get("MOVE_LEFT_RIGHT_DELTA", 0)
        weapon = next((slot for slot, name in enumerate(_WEAPONS, 1) if values.get(name)), 0)
        return thrust_action(ahead, aside, turn, bool(values.get("ATTACK")), bool(values.get("USE")), weapon, run)


def thrust_action(
    ahead: float, aside: float, turn: float, attack: bool, use: bool, weapon: int = 0, run: bool = False
) -> Action:
    """From thrusts in ViZDoom's units. One that is more than a walk's means that the player runs."""
    run = run or abs(ahead) > FORWARD_THRUST[False] or abs(aside) > STRAFE_THRUST[False]
    forward, strafe = (max(-1, min(each, 1)) for each in (ahead / FORWARD_THRUST[run], aside / STRAFE_THRUST[run]))
    return Action(forward, strafe, turn if abs(turn) <= 180 else (turn + 180) % 360 - 180, attack, use, run, weapon)
