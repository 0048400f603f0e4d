"""Constructions: weights that are written down from a proof, with no training.

Each construction is one file, which opens with its argument:

counting           Counting programs. `levels` says which layer computes what, and `emissions` which numbers are enough.
turing             Turing machines
parity_thinkers    Parity, with latent thought and with tokens
pointer_thinkers   Pointer chasing, likewise. `finite` has the gadgets that these two share.

They are all written with the builder:

signals            Named values, and weighted sums of them
builder            The residual stream and its blocks
relu_network       The feed-forward part of a block
"""
