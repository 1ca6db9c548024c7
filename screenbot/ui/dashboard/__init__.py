"""The dashboard, in which the user picks a genome and watches it play or learn."""
