"""The keyboard and mouse of a real desktop."""
