"""Grids of runs: their folders, and the processes that work through them."""
