"""Learners, racing, workers and the trainer."""
