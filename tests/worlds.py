"""Native engines on small generated levels."""

from logic.world.action import Action
from training.evaluation.rules.arenas import Arena, Room

HALL = Arena([Room(1024)], behind=256, width=512)
WAIT, WALK, FIRE, USE = Action(), Action(1), Action(attack=True), Action(use=True)


def run(engine, action, tics):
    """The events of those tics."""
    return [event for _ in range(tics) for event in engine.step(action).events]


def of_kind(engine, kind):
    return [actor for actor in engine.state.actors if actor.kind == kind]
