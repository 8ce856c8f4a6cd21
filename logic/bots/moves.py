"""The few moves that an agent chooses between, each held for some tics."""

from dataclasses import replace

from logic.world.action import Action

HELD_TICS = 4
MOVES = {
    "forward": Action(1, run=True),
    "forward left": Action(1, turn=4, run=True),
    "forward right": Action(1, turn=-4, run=True),
    "turn left": Action(turn=7),
    "turn right": Action(turn=-7),
    "back": Action(-1),
    "step left": Action(strafe=-1),
    "step right": Action(strafe=1),
    "fire": Action(attack=True),
    "fire forward": Action(1, attack=True),
    "fire left": Action(turn=1.5, attack=True),
    "fire right": Action(turn=-1.5, attack=True),
    "use": Action(1, use=True),
    "wait": Action(),
    **{f"weapon {slot}": Action(weapon=slot) for slot in range(1, 8)},
}
_BY_NUMBER = list(MOVES.values())


def held(move: int, tics: int = HELD_TICS) -> list[Action]:
    """The use and weapon keys are let go after a tic, since only a fresh press counts."""
    action = _BY_NUMBER[move]
    return [action, *[replace(action, use=False, weapon=0)] * (tics - 1)]
