import pytest

from geofriends.msgs.game import Obstacle
from geofriends.nodes.agents.body.progress import Progress
from geofriends.nodes.agents.body.tipping import climbs
from geofriends.nodes.agents.body.upright import UprightBox
from geofriends.sim import Game

from support import ROOT


def test_the_manuals_jump_lands_where_it_says(capsys):
    names = {}
    exec((ROOT / "docs" / "planners.md").read_text("utf-8").split("```python")[-1].split("```")[0], names)
    assert "the ledge at y = 640" in capsys.readouterr().out
    x, speed, game = names["x"], names["speed"], Game(names["level"], noise=False)
    game.place("circle", x=x, y=720, vx=speed, spin=speed / 40)
    game.step()
    body = game.step(circle="jump").circle
    while body.vy < 0 or body.y < 596:
        body = game.step().circle
    assert body.x == pytest.approx(names["upwards"][x].x, abs=8)


@pytest.mark.parametrize(
    ("rise", "roof", "possible"), [(48, False, True), (48, True, False), (100, False, False)]
)
def test_it_tips_onto_a_low_step_with_room_to_swing(rise, roof, possible):
    upright = UprightBox([Obstacle(600, 760 - rise, 400, rise), *[Obstacle(600, 40, 400, 600)] * roof], [])
    floor = upright.terrain.ledge_under(200, 700)
    assert any(climbs(upright, floor, 1)) == possible
    assert not any(climbs(upright, floor, -1))


def test_small_moves_count_as_standing_still():
    progress = Progress(0, moved=8)
    for frame in range(50):
        progress.update(frame, (frame % 5, 0))
    assert progress.still_frames == 49
    progress.update(50, (9, 0))
    assert progress.still_frames == 0
