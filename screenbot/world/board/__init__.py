"""Boards: the lattice of cells, and the rules by which a move changes them."""
