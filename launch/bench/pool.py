"""Plays jobs on this machine's cores or on a Dask cluster, each in a sandbox."""

import hashlib
import logging
import os
import threading
from collections import defaultdict
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import msgspec

from geofriends.launch.bench.jobs import Job
from geofriends.launch.bench.rows import Row
from geofriends.launch.bench.sandbox import Outcome, Sandbox
from geofriends.launch.bench.sources import travelling_files
from geofriends.msgs.errors import UserError

_CONNECT_SECONDS = 10
_on_worker = defaultdict[int, Sandbox](Sandbox)  # by thread


def play_here(jobs: Sequence[Job], processes: int) -> Generator[Outcome, None, None]:
    """Outcomes as they come."""
    sandboxes, threads = defaultdict[int, Sandbox](Sandbox), ThreadPoolExecutor(processes)
    try:
        futures = as_completed(threads.submit(_play, job, sandboxes) for job in jobs)
        yield from (future.result() for future in futures)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for sandbox in list(sandboxes.values()):
            sandbox.close()


def _play(job: Job, sandboxes: dict[int, Sandbox]) -> Outcome:
    return sandboxes[threading.get_ident()].play(job)


def play_on_cluster(jobs: Sequence[Job], address: str) -> Generator[Outcome, None, None]:
    """Dask itself gives a lost worker's jobs to another."""
    try:
        import dask
        import distributed
    except ImportError:
        raise UserError("--scheduler needs Dask: install geofriends with its `dask` extra") from None
    needs = [
        (job.world, tuple(job.composition.planners.values()), tuple(job.composition.followers))
        for job in jobs
    ]
    bundles = {need: dask.delayed(_bundle(travelling_files(*need))) for need in set(needs)}
    play = dask.delayed(_play_packed, pure=False)
    tasks = [play(msgspec.msgpack.encode(job), bundles[need]) for job, need in zip(jobs, needs, strict=True)]
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise UserError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            logging.getLogger("gf bench").warning("waiting for a Dask worker to join %s", address)
        for future in distributed.as_completed(client.compute(tasks, optimize_graph=False)):
            try:
                row, log = future.result()
            except UserError:
                raise
            except Exception as error:
                raise UserError(
                    f"the cluster could not play a run: {type(error).__name__}: {error}"
                ) from None
            future.release()
            yield msgspec.msgpack.decode(row, type=Row), log


def _bundle(files: list[Path]) -> bytes:
    return msgspec.msgpack.encode({str(file): (file.read_bytes(), file.stat().st_mode) for file in files})


def _moved(plugin: str, moved: dict[str, Path]) -> str:
    file, _, attribute = plugin.rpartition(":")
    return f"{moved[file]}:{attribute}" if file else plugin


def _play_packed(packed: bytes, bundle: bytes) -> tuple[bytes, bytes]:
    job, sandbox = msgspec.msgpack.decode(packed, type=Job), _on_worker[threading.get_ident()]
    root = sandbox.folder / hashlib.sha256(bundle).hexdigest()[:16]
    moved: dict[str, Path] = {}
    for name, (data, mode) in msgspec.msgpack.decode(bundle, type=dict[str, tuple[bytes, int]]).items():
        moved[name] = path = root / Path(os.path.normpath(name)).relative_to("/")
        if not path.exists() or path.stat().st_size != len(data):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            path.chmod(mode & 0o700)
    job.world = str(moved.get(job.world, job.world))
    job.composition.planners = {who: _moved(spec, moved) for who, spec in job.composition.planners.items()}
    for node in job.composition.nodes:
        node.follower = _moved(node.follower, moved)
    row, log = sandbox.play(job)
    if "ModuleNotFoundError" in row.error or "FileNotFoundError" in row.error:
        raise UserError(
            f"on a worker, {row.error}; install it there, or name it in the planner's `data_files`"
        )
    return msgspec.msgpack.encode(row), log
