"""From the weights of a rounded model to the program that it computes.

A rounded activation is a bounded whole number, so formulas can say which number it is. The decompiler runs the ordinary
forward pass on such descriptions in place of numbers, and the description of the output is the program.

symbolic      `decompile`, and the backend that the forward pass runs on. Start here.
quantities    One activation, and the formulas that describe it
embedding     The activations before the first block: the token and the position
affine        Affine maps, residual sums and ReLU, which need no counting
heads         Attention, which adds one level of counting
cases         The values that a query, or a key and a value, can take
grids         An optimisation: tables of values, for exact ranges and short formulas
node_budget   Refuses a program that would be too large, before it is built
"""
