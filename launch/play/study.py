"""The folder of `gf play --out`: a benchmark's, with a participant in every row and a log of every run."""

import contextlib
import itertools
import logging
import time
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from geofriends.launch.bench.folder import log_name
from geofriends.launch.bench.jobs import Job
from geofriends.launch.bench.rows import Row, Scoring, key_of, person_of
from geofriends.launch.bench.sources import fingerprint
from geofriends.launch.bench.store import Store
from geofriends.msgs.errors import UserError
from geofriends.sim.rules import BONUS, DIAMOND_VALUE

_LONGEST_NAME = 40
_RETRY = 0.5  # seconds
_log = logging.getLogger("gf play")


class Study:
    """One participant's part of it."""

    def __init__(self, folder: Path, participant: str, jobs: Sequence[Job]) -> None:
        self._folder, self.participant = folder, _tidied(participant)
        for job in jobs:
            job.lost.participant = self.participant
        self._store = Store(folder, jobs, Scoring(BONUS, DIAMOND_VALUE))
        known = {person_of(row.participant): row.participant for row in self._store.rows.values()}
        if (other := known.get(person_of(self.participant), self.participant)) != self.participant:
            raise UserError(
                f"{folder} already has the participant {other!r}; type exactly that to go on, "
                f"or for someone else choose a name less like it than {self.participant!r}"
            )

    def row_of(self, job: Job) -> Row | None:
        return self._store.rows.get(key_of(job.lost))

    def new_log(self, job: Job) -> Path:
        """Where the job's log goes. That of an earlier attempt is moved aside."""
        if change := job.fingerprint.difference(fingerprint(job.world, job.composition)):
            raise UserError(f"{change.partition(', or ')[0]} since the first level")
        path = self._folder / "logs" / log_name(job.lost)
        path.parent.mkdir(exist_ok=True)
        if path.exists():
            names = (path.with_suffix(f".attempt{number}.mcap") for number in itertools.count(1))
            path.rename(next(name for name in names if not name.exists()))
        return path

    def add(self, row: Row) -> None:
        """A person's run cannot be made again, so it waits for a spoilt sheet or a full disk to be mended."""
        with contextlib.suppress(UserError, OSError):  # a spreadsheet may have saved the file meanwhile
            return self._store.add(row, b"")
        told = ""
        while True:
            try:
                self._store.reopen()
                return self._store.add(row, b"")
            except (UserError, OSError) as error:
                if str(error) != told:
                    _log.warning("%s; the level's row will be added as soon as that is mended", error)
                told = str(error)
            time.sleep(_RETRY)

    def close(self) -> None:
        self._store.close()


def _tidied(participant: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(participant.split()))
    if not (name.isprintable() and any(map(str.isalnum, name)) and len(name) <= _LONGEST_NAME):
        raise UserError(
            f"--participant {participant[:80]!r}: expected up to {_LONGEST_NAME} visible characters, "
            "with a letter or a digit among them"
        )
    return name
