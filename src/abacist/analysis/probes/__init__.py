"""Linear probes: where a model holds the named values of a program, and whether it uses them."""
