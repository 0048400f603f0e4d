"""Pages and plots from finished results."""
