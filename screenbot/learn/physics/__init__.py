"""Learning how a game moves, for the planner."""
