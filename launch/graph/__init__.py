"""Launch files, parameter files, and the launcher with its processes."""
