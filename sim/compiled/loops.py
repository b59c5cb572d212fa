"""Compiles the loops that map levels and observe games, and spreads any loop's games over threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from geofriends.sim.compiled.jit import kernel, share_exactly
from geofriends.sim.compiled.world import Array
from geofriends.sim.levels import ledges
from geofriends.sim.render import egocentric, pixels, scenes, signposts

share_exactly(ledges.fly, ledges.freed, ledges.cell_at, scenes.part, pixels.paint)
share_exactly(signposts.find_ways, signposts.signpost, signposts.take_off)
share_exactly(signposts.run_up, signposts.nearest, signposts.count)
share_exactly(egocentric.cast_rays, egocentric.seen_from, egocentric.list_nearest)


@dataclass(frozen=True)
class Compiled:
    """Takes the place of `ledges.plainly`. Each thread gets some of the rows."""

    threads: int = 1

    def __call__(self, function: Callable[..., None], shared: Any, *rows: Array) -> None:
        compiled = _compiled(function)
        if self.threads == 1:
            return compiled(shared, *rows)
        ends = np.linspace(0, len(rows[0]), self.threads + 1, dtype=int).tolist()
        own, *others = ([each[first:last] for each in rows] for first, last in pairwise(ends))
        jobs = [_pool(self.threads - 1, os.getpid()).submit(compiled, shared, *each) for each in others]
        compiled(shared, *own)
        for job in jobs:
            job.result()
        return None


@cache
def _compiled(function: Callable[..., None]) -> Callable[..., None]:
    return kernel(function, fastmath=False)


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """A fork has none of its parent's threads, and so gets a pool of its own."""
    return ThreadPoolExecutor(threads)
