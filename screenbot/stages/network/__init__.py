"""Lets a site see one visit: each file is fetched once, and nothing that play causes is sent."""
