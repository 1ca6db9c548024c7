"""The stepped stage: a headless browser whose clock moves only when asked."""
