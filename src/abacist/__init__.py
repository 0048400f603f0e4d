"""A workbench for what transformers can compute.

>>> import abacist
>>> model = abacist.compile("dyck1")
>>> model.accepts("(())")
True

The public names are listed in `__init__.pyi`. Each is imported on first use, so a command loads only what it needs.
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
