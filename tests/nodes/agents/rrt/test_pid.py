from geofriends.nodes.agents.rrt.pid import Gains, Pid


def test_the_default_gains_are_the_papers():
    assert (Gains().kp, Gains().ki, Gains().kd) == (5, 3, 3)


def test_each_term_follows_its_gain():
    pid, gains = Pid(), Gains(kp=2, ki=3, kd=5, windup=100)
    pid.push(10, gains)
    assert pid.push(6, gains, frames=2) == 1
    assert (pid.p, pid.i, pid.d) == (2 * 6, 3 * (10 + 6 * 2), 5 * -4 / 2)


def test_a_small_output_makes_no_move():
    assert [Pid().push(error, Gains()) for error in (-20, -0.5, 0.5, 20)] == [-1, 0, 0, 1]


def test_a_long_error_does_not_wind_up():
    pid = Pid()
    for _ in range(1000):
        pid.push(100, Gains())
    pid.push(-3, Gains())
    assert pid.push(-3, Gains()) == -1


def test_a_reset_forgets_the_last_point():
    pid = Pid()
    pid.push(100, Gains())
    pid.reset()
    pid.push(-1, Gains())
    assert (pid.i, pid.d) == (-3, 0)
