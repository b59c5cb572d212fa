import subprocess
import sys

# A collection that begins while a frame is being read lets the other thread move on, as a finaliser may.
STRESS = """
import gc, pdb, sys, threading, time
from geofriends.nodes.planner.watchdog import is_untimed

def steps(count):
    yield from (descend(count - 1) for _ in range(2))

def descend(depth):
    return depth and sum(steps(depth))

def plan():
    while True:
        descend(8)

def let_it_run(*_):
    if threading.current_thread() is not thread:
        time.sleep(1e-5)

sys.setswitchinterval(1e-5)
(thread := threading.Thread(target=plan, daemon=True)).start()
gc.callbacks.append(let_it_run)
gc.set_threshold(3)
for _ in range(1500):
    assert not is_untimed(thread)
"""


def test_looking_for_a_debugger_in_a_busy_planners_thread_does_not_crash_python():
    subprocess.run([sys.executable, "-c", STRESS], check=True, timeout=90)
