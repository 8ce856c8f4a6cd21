"""The weapon in the player's hands: raising, lowering, firing, and choosing another."""

import math

from logic.engines.native.shots import fire_bullet, launch
from logic.engines.native.sight import aim, auto_aim
from logic.engines.native.terrain import turn_between
from logic.engines.native.world import World
from logic.rules.animations import Frame
from logic.rules.kinds import Weapon

RAISING, STEADY, LOWERING = -1, 0, 1
_MAX_ACTION_DEPTH = 8  # a designer's weapon may refire in no time


def in_hand(world: World) -> Weapon:
    return world.rules.weapons[world.status.weapon]


def is_loaded(world: World, name: str) -> bool:
    weapon = world.rules.weapons[name]
    return world.endless_ammo or not weapon.ammo or world.status.ammo[weapon.ammo] >= weapon.ammo_per_shot


def best_weapon(world: World, ammo: str | None = None) -> str | None:
    """Returns the best loaded weapon, among those that use `ammo` if it is given."""
    usable = [
        name
        for name in world.status.weapons
        if is_loaded(world, name) and ammo in (None, world.rules.weapons[name].ammo)
    ]
    return max(usable, key=lambda name: world.rules.weapons[name].rank, default=None)


def switch_to(world: World, name: str | None) -> None:
    status = world.status
    if name and (name != status.weapon or status.switching == LOWERING):
        status.next_weapon = name


def select_slot(world: World, slot: int) -> None:
    """Switches to the slot's best weapon, or to its next if one of them is in hand."""
    status = world.status
    names = [
        name for name, each in reversed(world.rules.weapons.items()) if each.slot == slot and name in status.weapons
    ]
    if status.weapon in names:
        names = names[names.index(status.weapon) :] + names[: names.index(status.weapon)]
    switch_to(world, next((name for name in names if name != status.weapon and is_loaded(world, name)), None))


def frame_of(world: World, layer: list) -> Frame | None:
    return in_hand(world).frames[layer[0]][layer[1]] if layer else None


def run_weapon(world: World, attack: bool) -> None:
    status, view = world.status, world.rules.view
    if status.switching:
        status.lowered = min(max(status.lowered + status.switching * view.weapon_speed, 0), view.weapon_drop)
        if status.switching == LOWERING and status.lowered == view.weapon_drop:
            status.weapon, status.next_weapon, status.switching = status.next_weapon or status.weapon, "", RAISING
            status.lowered, status.flash, status.gun = view.weapon_drop - view.weapon_speed, [], ["ready", 0, 1]
        elif status.switching == RAISING and not status.lowered:
            status.switching = STEADY
            _show(world, "gun", in_hand(world).frames["ready"][0], attack)
    else:
        _count_down(world, "gun", attack)
    _count_down(world, "flash", attack)
    status.glow *= bool(status.flash)
    if status.is_ready:
        _handle_inputs(world, attack)


def _count_down(world: World, layer: str, attack: bool) -> None:
    place = getattr(world.status, layer)
    if (frame := frame_of(world, place)) and place[2] > 0:
        place[2] -= 1
        if not place[2]:
            _show(world, layer, frame.next, attack)


def _show(world: World, layer: str, frame: Frame | None, attack: bool, depth: int = 0) -> None:
    status = world.status
    if frame is None and layer == "gun":
        frame = in_hand(world).frames["ready"][0]
    place = [frame.animation, frame.index, frame.tics] if frame else []
    setattr(status, layer, place)
    if frame is None:
        return
    if depth > _MAX_ACTION_DEPTH:
        place[2] = place[2] or 1
        return
    if layer == "gun":
        status.is_ready = frame.action == "ready"
    _do(world, frame, attack, depth + 1)
    if not frame.tics and getattr(status, layer) is place:
        _show(world, layer, frame.next, attack, depth + 1)


def _do(world: World, frame: Frame, attack: bool, depth: int) -> None:
    status, weapon = world.status, in_hand(world)
    if frame.action == "glow":
        status.glow = int(frame.arguments[0])
    elif frame.action == "reload":
        _check_ammo(world)
    elif frame.action == "refire":
        if attack and not status.next_weapon:
            status.refires += 1
            _pull_trigger(world, attack, depth)
        else:
            status.refires = 0
            _check_ammo(world)
    elif frame.action == "show" or (frame.action == "fire" and is_loaded(world, weapon.name)):
        if frame.action == "fire":
            _fire(world, weapon)
        if flashes := frame.arguments:
            _show(world, "flash", weapon.frames[flashes[int(world.random.random() * len(flashes))]][0], attack, depth)


def _handle_inputs(world: World, attack: bool) -> None:
    status = world.status
    if status.next_weapon:
        _lower(world)
    elif attack and not (status.held_attack and in_hand(world).needs_fresh_press):
        status.held_attack = True
        _pull_trigger(world, attack, 0)
    elif not attack:
        status.held_attack = False


def _pull_trigger(world: World, attack: bool, depth: int) -> None:
    if _check_ammo(world):
        world.terrain.spread_noise(world.player.sector)
        _show(world, "gun", in_hand(world).frames["fire"][0], attack, depth)


def _check_ammo(world: World) -> bool:
    if is_loaded(world, world.status.weapon):
        return True
    if best := world.status.next_weapon or best_weapon(world):
        world.status.next_weapon = best
        _lower(world)
    return False


def _lower(world: World) -> None:
    status = world.status
    status.switching, status.is_ready, status.refires, status.gun = LOWERING, False, 0, ["ready", 0, 1]
    status.lowered = world.rules.view.weapon_speed


def _fire(world: World, weapon: Weapon) -> None:
    status, player = world.status, world.player
    if weapon.ammo and not world.endless_ammo:
        status.ammo[weapon.ammo] -= weapon.ammo_per_shot
    world.emit("fire", kind=weapon.name)
    aimed, slope, _ = auto_aim(world, player) if not weapon.melee else (player.angle, 0.0, None)
    for _ in range(weapon.bullets):
        stray = 0 if weapon.first_shot_true and not status.refires else world.scatter(weapon.spread)
        own_slope = slope + math.tan(math.radians(world.scatter(weapon.spread_up)))
        if weapon.missile:
            launch(world, player, weapon.missile, aimed + stray, own_slope, weapon.name)
            continue
        assert weapon.damage
        angle = player.angle + stray
        if weapon.melee:
            own_slope, _ = aim(world, player, angle, weapon.range)
        damage = weapon.damage.roll(world.random) * (weapon.berserk_factor if "berserk" in status.powers else 1)
        victim = fire_bullet(world, player, angle, own_slope, weapon.range, damage, weapon.knocks_back)
        if victim and weapon.turns_to_target:
            player.angle = (player.angle + turn_between(player.angle, player.bearing(victim))) % 360
            status.is_pulled = bool(weapon.pull)
