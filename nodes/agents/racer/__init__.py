"""An agent that minimises the expected time to finish. docs/racer.md explains the method."""
