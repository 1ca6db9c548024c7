"""Where a game runs: live, stepped or recorded."""
