"""How many of the bundled levels are completed by following a teacher's advice at the default frame skip.

python benchmarks/teacher.py [PLANNER [RUNS [ROLE...]]]
"""

import sys

import gymnasium

import geofriends.sim.env  # noqa: F401 (registers the environments)
from geofriends.msgs.game import ROLES
from geofriends.nodes.teacher import Teacher
from geofriends.sim import load_world


def main(planner: str = "racer", runs: str = "1", *roles: str) -> None:
    for role in roles or ROLES:
        env, outcomes = gymnasium.make(f"geofriends/{role.title()}-v0"), []
        teacher = Teacher(env, planner)
        for level in load_world(role).playable():
            for seed in range(int(runs)):
                env.reset(seed=seed, options={"level": level.number})
                over = False
                while not over:
                    _, _, over, _, info = env.step(teacher.action())
                outcomes.append(info["completed"])
                ending = "completed" if info["completed"] else "lost"
                print(f"{role} {level.number}, seed {seed}: {ending} after {info['seconds']} s", flush=True)
        print(f"{role}: {sum(outcomes)} of {len(outcomes)} runs completed")


if __name__ == "__main__":
    main(*sys.argv[1:])
