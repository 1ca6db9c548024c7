"""Build a calibration from a short recording of play and a few annotations on it."""
