import numpy as np

from logic.bots.tourist import Tourist
from logic.world.edits import Edit
from logic.world.rays import walk


def test_the_tourist_gets_about_and_seldom_faces_a_wall(native, art):
    engine, stares, cells = native("MAP01"), [], set()
    engine.edit([Edit(remove=actor.id) for actor in engine.state.actors if actor.monster])
    tourist = Tourist(0, art, engine.world.rules, engine.state)
    for _ in range(2100):
        state = engine.step(tourist.act(engine.state))
        player = state.player
        stares.append(walk(state.level.lines, state.sectors.columns, player.x, player.y, player.angle, 64.0)[1] >= 0)
        cells.add((player.x // 128, player.y // 128))
    assert np.mean(stares) < 0.2 and len(cells) > 50
