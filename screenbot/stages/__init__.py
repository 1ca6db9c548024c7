"""Runs games live, stepped or from a recording."""
