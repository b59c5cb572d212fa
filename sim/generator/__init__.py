"""Makes levels from a seed."""

from geofriends.sim.generator.scattering import scatter
from geofriends.sim.generator.solo import generate

__all__ = ["generate", "scatter"]
