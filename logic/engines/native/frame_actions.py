"""The function behind each frame action, which an animation names to be run as a frame begins."""

from collections.abc import Callable

from logic.engines.native import attacks, damage, effects, final_boss, monsters, shots

FRAME_ACTIONS: dict[str, Callable[..., object]] = {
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
    "spit": final_boss.spit,
    "hatch": final_boss.hatch,
    "scatter": final_boss.scatter,
}
