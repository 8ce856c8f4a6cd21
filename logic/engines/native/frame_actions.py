"""What each deed that an actor's animation can name does."""

from collections.abc import Callable

from logic.engines.native import attacks, brain, damage, effects, monsters, shots

DEEDS: dict[str, Callable[..., object]] = {
    "look": monsters.look,
    "chase": monsters.chase,
    "face": attacks.face,
    "shoot": attacks.shoot,
    "bite": attacks.bite,
    "strike": attacks.strike,
    "launch": attacks.throw,
    "persist": attacks.persist,
    "charge": attacks.charge,
    "breed": attacks.breed,
    "ignite": attacks.ignite,
    "follow": attacks.follow,
    "burn": attacks.burn,
    "seek": shots.seek,
    "spray": shots.spray,
    "fall": damage.fall,
    "explode": damage.explode,
    "boss": effects.boss_died,
    "exit": lambda world, _: effects.leave_level(world),
    "spit": brain.spit,
    "hatch": brain.hatch,
    "scatter": brain.scatter,
}
