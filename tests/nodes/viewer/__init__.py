"""The viewer, mostly in a real browser. As a package, these tests can share one."""
