"""Reading and writing calibrations, genomes, runs and recordings."""
