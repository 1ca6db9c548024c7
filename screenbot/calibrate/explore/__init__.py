"""Calibrates an unknown page by exploring it on the stepped stage."""
