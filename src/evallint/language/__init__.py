"""The rule language: expressions, selectors and functions."""
