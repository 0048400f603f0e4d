"""Each experiment with its presets, findings and figures. They are written over the public functions."""
