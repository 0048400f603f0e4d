"""Threshold circuits, and programs unrolled into them."""
