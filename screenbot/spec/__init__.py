"""The schemas of calibrations, genomes and runs, and the types that all layers share."""
