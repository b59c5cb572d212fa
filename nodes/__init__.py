"""The nodes of the graph, and the agents that they run."""
