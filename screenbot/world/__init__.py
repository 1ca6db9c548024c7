"""Models of a game that are fitted from its rollouts: its board, or its objects and its player."""
