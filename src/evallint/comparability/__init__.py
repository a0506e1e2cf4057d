"""Metric cards and their nine-field alignment."""
