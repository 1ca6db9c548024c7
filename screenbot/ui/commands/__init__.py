"""One module for each command. They import late, so that `--help` and errors come at once."""
