"""One module per format, each a function of a finished result."""
