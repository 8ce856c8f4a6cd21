"""How far back a replay must start drawing for the weapon to bob as it did.

ViZDoom keeps a bob level from 0 to 16 that it does not report and that nothing can set. Once for each frame drawn,
the level moves by at most 1 towards a target: 0 while the weapon is busy, and otherwise a quarter of the player's
squared speed. The weapon bobs unless the level is 0. An undrawn replay leaves the level at 0, and no fixed number of
drawn tics corrects that: under a chaingun tapped in rhythm, a wrong level stays wrong for ever.

A replay does arrive at the true level if it draws a tic at which that was 0, or a stretch in which the target held
steady for long enough to be reached from any level. The latest such tic is noted during play, and saved.
"""

from dataclasses import dataclass

from logic.world.state import WeaponPose

MAX_LEVEL = 16
_STEADY_SPEED_TICS = MAX_LEVEL + 1
_STEADY_TRIGGER_TICS = 2 * MAX_LEVEL + 1  # the end of a shot, and then the way back up
_VISIBLE_BOB = 4  # pixels: a weapon that bobbed this far could not be taken for one at rest
_FRICTION = 0.90625  # the speed that ViZDoom reports is after it, and the speed that it bobs by is before
_MARGIN_TICS = 35  # the speed that ViZDoom bobs by leaves out knocks and walls, so our targets are estimates


@dataclass(frozen=True)
class BobHistory:
    """Tracks the latest tic from which a drawn replay reaches the true bob level."""

    settled_tic: int = 0
    target: float = 0.0  # for a weapon that is not busy
    attack: bool = False
    speed_changed_tic: int = 0
    trigger_changed_tic: int = 0

    @property
    def first_drawn_tic(self) -> int:
        return self.settled_tic - _MARGIN_TICS

    def after(self, tic: int, speed: float, attack: bool, pose: WeaponPose) -> "BobHistory":
        target = min((speed / _FRICTION) ** 2 / 4, MAX_LEVEL)
        speed_changed = tic if abs(target - self.target) > 1 else self.speed_changed_tic
        trigger_changed = tic if attack != self.attack else self.trigger_changed_tic
        is_at_rest = bool(pose.sprite) and max(abs(pose.x), abs(pose.y)) <= 1
        settled = self.settled_tic
        if is_at_rest and target >= _VISIBLE_BOB:
            settled = tic
        elif tic - speed_changed >= _STEADY_SPEED_TICS and tic - trigger_changed >= _STEADY_TRIGGER_TICS:
            settled = max(settled, tic - _STEADY_TRIGGER_TICS)
        elif tic - speed_changed >= _STEADY_SPEED_TICS and target == 0:
            settled = max(settled, tic - _STEADY_SPEED_TICS)  # standing still, the trigger makes no difference
        return BobHistory(settled, target, attack, speed_changed, trigger_changed)
