"""Learners for key sequences."""
