"""Pictures of a level, a plan or a recorded run."""
