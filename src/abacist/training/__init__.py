"""Training: one network, one loop, and sweeps of runs. Only the modules that a worker needs import torch."""
