"""The player's tic: movement, eye height, the floor's effects, and the use key and weapon."""

import math

from logic.engines.native.damage import hurt
from logic.engines.native.effects import leave_level
from logic.engines.native.forces import grip_of
from logic.engines.native.lines import use_ahead
from logic.engines.native.terrain import heading
from logic.engines.native.weapons import in_hand, run_weapon, select_slot
from logic.engines.native.world import World
from logic.world.action import Action

_HEALED_UP_TO = 100  # by a sector whose damage is negative
_TURN_STEPS = 65536  # a turn is rounded leftwards to a whole number of these, as under ViZDoom


def steer(world: World, action: Action) -> None:
    status = world.status
    if action.weapon:
        select_slot(world, action.weapon)
    if status.frozen:
        status.frozen, status.is_steering = status.frozen - 1, False
    else:
        _thrust(world, action)
    _move_eye(world)
    feel_floor(world)
    if action.use and not status.held_use:
        use_ahead(world)
    status.held_use = action.use
    run_weapon(world, action.attack)
    status.hurt, status.bonus = max(status.hurt - 1, 0), max(status.bonus - 1, 0)
    if status.powers:
        passed = {power: tics + (1 if power == "berserk" else -1) for power, tics in status.powers.items()}
        status.powers = {power: tics for power, tics in passed.items() if tics > 0}


def eye_z(world: World) -> float:
    player, status, view = world.player, world.status, world.rules.view
    bob = status.bob / 2 * math.sin(math.tau * (world.clock - 1) / view.bob_tics) if player.z <= player.floor else 0
    return max(min(player.z + status.eye + bob, player.ceiling - view.headroom), player.floor + view.headroom)


def notice_sector(world: World) -> None:
    if (sector := world.player.sector.index) != world.status.last_sector:
        world.status.last_sector = sector
        world.emit("enter", sector=sector)


def _thrust(world: World, action: Action) -> None:
    player, status, rules = world.player, world.status, world.rules.player
    if status.is_pulled:
        status.is_pulled, ahead, aside = False, in_hand(world).pull, 0.0
    else:
        player.angle = (player.angle + math.ceil(action.turn * _TURN_STEPS / 360) * 360 / _TURN_STEPS) % 360
        unit = rules.thrust_unit * rules.speed
        ahead = round(action.forward * rules.forward_thrust[action.run]) * unit
        aside = round(action.strafe * rules.strafe_thrust[action.run]) * unit
    status.is_steering = bool(ahead or aside)
    grip = grip_of(world, player) if player.z <= player.floor or player.flies else rules.air_control
    east, north = heading(player.angle)
    player.vx += (ahead * east + aside * north) * grip
    player.vy += (ahead * north - aside * east) * grip
    if player.flies and not status.is_steering:  # there is no key for it, so standing still is how one lands
        player.z = max(player.z - world.rules.world.float_speed, player.floor)


def _move_eye(world: World) -> None:
    player, status, view = world.player, world.status, world.rules.view
    status.bob = min((player.vx**2 + player.vy**2) * view.bob, view.most_bob)
    status.eye += status.knees
    if status.eye > view.eye_height:
        status.eye, status.knees = view.eye_height, 0.0
    elif status.eye < view.eye_height / 2:
        status.eye, status.knees = view.eye_height / 2, max(status.knees, 0.0)
    if status.eye < view.eye_height:
        status.knees += view.knee_recovery


def feel_floor(world: World) -> None:
    player, sector = world.player, world.player.sector
    if player.z > sector.floor and not (sector.water and player.z < sector.water.floor):
        return
    if sector.is_secret:
        sector.is_secret, world.secrets = False, world.secrets + 1
        world.emit("secret", sector=sector.index)
    if not sector.damage:
        return
    special, own = world.rules.sector_specials.get(sector.special), world.level.forces.sectors[sector.index]
    every, leak = world.rules.floors.damage_every, special.leak if special else None
    if own["damage"]:
        every, leak = int(own["damage_every"]), float(own["leak"])
    if (world.clock - 1) % every == 0:
        if sector.damage < 0:
            player.health = max(player.health, min(player.health - sector.damage, _HEALED_UP_TO))
        elif "radiationsuit" not in world.status.powers or (leak is not None and world.chance(leak)):
            hurt(world, player, sector.damage)
    if special and player.health <= special.exit_at_health and player.health > 0:
        leave_level(world)
