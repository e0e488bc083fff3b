"""Training data: one file a layout."""
