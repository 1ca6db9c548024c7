"""Model predictive control: estimate the state, plan to a horizon, take the first step, plan again."""
