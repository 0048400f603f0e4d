"""The search for a wrong word of a model that is not exact by construction, and the proof for one of a single layer.

rounds          The search: which strategy runs when, and with what budget.
judge           Runs the model, confirms wrong words, and remembers the thinnest margins.
prices          How many positions a word costs.
frontier        Words of one length on a shared cache.
prefix_tree     All short words.
beam            Longer words, grown where the margin is least.
proposals       Runs, patterns, random words, boundaries and edits.
trackers        A specification or a promise, followed a symbol at a time.
state_table     Their product, as an automaton that is built as far as it is walked.
count_proof     The proof, by letter counts.
one_layer       Bounds on the logits of a one-layer model.
enclosure       Arithmetic on bounds, with the rounding error of each operation.
verdict         What was found, in words.
"""
