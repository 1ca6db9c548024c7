"""From a spell of play and a few marks on it to a calibration."""
