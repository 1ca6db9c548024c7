"""Sends input to a real desktop, listens to it, and tracks its focus."""
