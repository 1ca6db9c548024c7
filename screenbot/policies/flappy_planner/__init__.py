"""A planner for Flappy games. At each step it estimates the state, plans ahead and takes the first action."""
