import subprocess
import sys

import pytest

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


# Seven rivals leave the planner an eighth of its core, so that 0.1 s of work takes longer than the limit.
CROWDED = """
import os, subprocess, sys, threading, time
from geofriends.nodes.planner.watchdog import Hang, timed_call

WORK = "import time; end = time.thread_time() + {}\\nwhile time.thread_time() < end: pass"

def in_a_thread():
    (thread := threading.Thread(target=exec, args=[WORK.format(0.1), {}])).start()
    thread.join()

os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
if not os.fork():  # the rivals are not the planner's descendants
    for work in (
        lambda: exec(WORK.format(0.1)),
        in_a_thread,
        lambda: subprocess.run([sys.executable, "-Sc", WORK.format(0.1)]),
        threading.Event().wait,
    ):
        try:
            print(timed_call(work, 0.5)[1] > 0.05, flush=True)
        except Hang:
            print("hung", flush=True)
    os._exit(0)
rivals = [subprocess.Popen([sys.executable, "-Sc", WORK.format(20)]) for _ in range(7)]
os.wait()
for rival in rivals:
    rival.kill()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says how long a thread has queued")
def test_waiting_for_a_core_is_no_hang_but_waiting_for_nothing_is():
    done = subprocess.run([sys.executable, "-c", CROWDED], capture_output=True, text=True, timeout=90)
    assert done.stdout.split() == ["True", "True", "True", "hung"], done.stderr
