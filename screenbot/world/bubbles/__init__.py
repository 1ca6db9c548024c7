"""The model of a game in which a shot joins a group of its own colour, which then vanishes."""
