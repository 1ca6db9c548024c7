"""The page of `screenbot calibrate`, and its server."""
