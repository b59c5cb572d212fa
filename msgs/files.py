"""Reads a file of limited size, and writes one so that a failure leaves the old one whole."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

from geofriends.msgs.errors import UserError, already_exists


@contextlib.contextmanager
def contents(path: Path, name: str, limit: int) -> Iterator[bytes]:
    """For the block to decode. Whatever is wrong with the file is reported under its `name`."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
        if len(data) > limit:
            raise ValueError(f"larger than the limit of {limit:,} bytes")
        yield data
    except OSError as error:
        raise UserError(f"{name}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UserError(f"{name}: not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise UserError(f"{name}: nested too deeply") from None
    except (ValueError, UserError) as error:
        raise UserError(f"{name}: {error}") from None


def is_device(path: Path) -> bool:
    """Whether `path` is something like /dev/stdout or a pipe, which is written to and never replaced."""
    stream = path.absolute().is_relative_to("/dev/fd") or path in (Path("/dev/stdout"), Path("/dev/stderr"))
    return stream or (path.exists() and not path.is_file() and not path.is_dir())


def check_free(path: Path, overwrite: bool) -> None:
    if not overwrite and path.is_file() and not is_device(path):
        raise already_exists(path)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a new path to write, which takes the place of `path` only if the block succeeds."""
    if is_device(path):
        yield path
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".gf-{secrets.token_hex(6)}{path.suffix}")
    try:
        if target.exists():
            _check_writable(target)
            draft.touch(0o600)
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        if error.filename in (None, str(draft), str(target)):
            error.filename = str(path)
        raise
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


class Replaced:
    """An old file that waits aside while its successor, which must be readable as it grows, has its name."""

    def __init__(self, path: Path) -> None:
        self._target = target = Path(os.path.realpath(path))
        self._aside = target.with_name(f"replaced-{secrets.token_hex(6)}{path.suffix}")
        _check_writable(target)
        target.rename(self._aside)
        try:
            target.touch(0o600)
            shutil.copymode(self._aside, target)
        except BaseException:
            self.restore()
            raise

    def restore(self) -> None:
        self._aside.replace(self._target)

    def forget(self) -> None:
        self._aside.unlink(missing_ok=True)


def _check_writable(path: Path) -> None:
    """A rename would ignore that the file is read-only."""
    path.open("ab").close()
