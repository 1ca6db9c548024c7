"""Learning from each step's reward, on objects that are found automatically."""
