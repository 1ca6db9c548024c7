"""The command line and the other things that people look at."""
