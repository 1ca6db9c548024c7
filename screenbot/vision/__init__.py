"""Image processing and tracking, on arrays and numbers only."""
