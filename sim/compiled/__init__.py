"""The whole game in numba. docs/physics.md compares it with the reference, in `sim/physics`."""
