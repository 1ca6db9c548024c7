"""The dashboard: pick a genome, then watch it play or learn."""
