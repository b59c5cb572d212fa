"""The agent of Soares and Leal: an RRT plans path points, and a PID controller follows them."""
