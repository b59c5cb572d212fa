"""Makes levels from a seed."""

from geofriends.sim.generator.solo import generate

__all__ = ["generate"]
