"""Runs Flash games in the Ruffle player."""
