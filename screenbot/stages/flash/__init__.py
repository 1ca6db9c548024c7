"""Flash games, run in the Ruffle player."""
