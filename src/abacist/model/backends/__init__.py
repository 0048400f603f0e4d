"""The arithmetics that the forward pass runs in. Each is a backend."""
