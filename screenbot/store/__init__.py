"""Files: calibrations, genomes, runs and recordings."""
