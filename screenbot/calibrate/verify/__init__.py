"""The checks of a calibration, on fresh games. Both `calibrate` and `doctor` run them."""
