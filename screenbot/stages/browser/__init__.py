"""Finding, starting and talking to Chrome, Chromium or Edge."""
