"""What `screenbot doctor` checks."""
