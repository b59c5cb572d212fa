"""Launch files, the process supervisor, the `gf` command and the benchmark runner."""
