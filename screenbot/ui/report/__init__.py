"""The report is one HTML page about a run, which needs no network."""
