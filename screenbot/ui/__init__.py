"""The user interfaces: the command line, the dashboard, the report and the calibrator's page."""
