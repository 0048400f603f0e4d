"""From the weights of a rounded model to the program that it computes.

A rounded model computes in fixed point. An activation is m / 2^fraction_bits for a bounded whole number m, its
*mantissa*, and every result is floored and then saturated to that bound. So finitely many formulas can say which number
an activation is at each position. The decompiler runs the ordinary forward pass on such descriptions, *quantities*, in
place of numbers. The program is the formula which says that the output is above 0.

As in the logic, a *formula* is true or false at each position, and a *term* is a whole number, such as a count.

For example, let a uniform head average a value that is 1 on a, and -1 on b and on BOS. Its result is the floor of
(#"a" - #"b" - 1) / (#true + 1). The logic cannot divide, but "the result is at least t" is the comparison
#"a" - #"b" - 1 >= t * (#true + 1). If the output is that result plus 1, the program is the case t = 0.

symbolic      `decompile`, and the backend that the forward pass runs on. Start here.
quantities    One activation, and the formulas that describe it
embedding     The activations before the first block: the token and the position
affine        Affine maps, residual sums and ReLU, which need no counting
heads         Attention, which adds one level of counting
cases         The values that a query, or a key and a value, can take
grids         An optimisation: tables of values, for exact ranges and short formulas
node_budget   Refuses a program that would be too large, before it is built
"""
