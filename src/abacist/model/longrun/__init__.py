"""Generating millions of tokens: a model's forward pass as a compiled loop, which is called its kernel.

`generation` chooses between the engine's plain loop and a `decoder`, which runs the kernel. Kernels are made in steps:

1. `kernel_loop` runs the ordinary forward pass once, over `kernel_backend`, whose operations record statements
   instead of computing. `kernel_heads` has the statements for each kind of head, and `kernel_builder` collects them.
2. The result is a function in the small language of `kernel_ir`, which `kernel_printer` prints as Python.
3. `kernel_cache` saves that text and has numba compile it, together with the convex hulls of `hull`.
"""
