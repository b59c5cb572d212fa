"""What the follower adds to its reason for a new plan. The planner keeps nothing, and reads these there."""

IN_STEP = "the partner plays the team's plan"
LET_DOWN = "the partner has not helped"
STUCK = "its errand makes no progress"
