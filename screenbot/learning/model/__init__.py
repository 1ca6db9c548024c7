"""The learner `model`: fit a model of the game, and play by planning in it."""
