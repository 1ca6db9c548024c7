"""Training runs, fitness, and the learning algorithms: evolution, imitation and physics fitting."""
