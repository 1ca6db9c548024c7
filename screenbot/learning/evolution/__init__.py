"""Evolution: optimizers that propose policies, and the race that ranks them."""
