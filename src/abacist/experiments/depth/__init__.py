"""The depth hierarchy: which L_k a model of d layers learns."""
