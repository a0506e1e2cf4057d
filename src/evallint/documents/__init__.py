"""Bytes to documents: plain data, and a span for any path."""
