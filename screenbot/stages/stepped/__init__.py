"""Runs a game in a headless browser whose clock advances only on request."""
