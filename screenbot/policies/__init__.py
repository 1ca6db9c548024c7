"""Policies, which turn observations into actions."""
