"""The bottleneck experiment, on Conway's Game of Life."""
