"""Policies that play among moving objects, by predicting where those will be."""
