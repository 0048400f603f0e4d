"""The style of all figures. It knows nothing of what they show, and matplotlib loads only when one is drawn."""
