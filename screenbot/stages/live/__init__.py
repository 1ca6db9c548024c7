"""The stage that runs in real time, on a display."""
