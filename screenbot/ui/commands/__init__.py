"""Each command has one module. Heavy imports are deferred, so that `--help` and errors are quick."""
