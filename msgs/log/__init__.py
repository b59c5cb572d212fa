"""Message logs: MCAP files of msgpack messages. docs/logs.md has the format."""

import platform
from importlib import metadata

FORMAT_VERSION = 1
PROFILE = "geofriends"
EXPORT_PROFILE = "geofriends-json"
EXPORT_ENDING = ".json.mcap"
MAX_RECORD_BYTES = 256 * 2**20

_LIBRARIES = ("geofriends", "pymunk", "numpy", "numba", "msgspec", "pyzmq", "mcap")


def versions() -> dict[str, str]:
    """Of all that can change a run's numbers."""
    machine = {"python": platform.python_version(), "machine": f"{platform.system()} {platform.machine()}"}
    return machine | {name: metadata.version(name) for name in _LIBRARIES}
