"""Controllers: sensor values in, an action out."""
