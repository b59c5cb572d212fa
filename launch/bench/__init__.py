"""`gf bench`: many runs, each with the nodes of a launch in one process."""
