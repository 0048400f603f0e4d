"""The parts of `logic.evaluator`: a plan of array operations, and two layouts of positions on which it runs."""
