"""From the weights of a rounded model to the program that it computes."""
