"""Runs episodes. Playing, training, recording, replaying and Gymnasium all use the same loop."""
