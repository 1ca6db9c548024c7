"""Finds, starts and controls Chrome, Chromium or Edge."""
