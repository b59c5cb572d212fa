"""The rules on pymunk: the default engine, and the reference."""
