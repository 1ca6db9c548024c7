"""A game as moving objects: the scenery behind them, their tracks, the player, and what contacts bring."""
