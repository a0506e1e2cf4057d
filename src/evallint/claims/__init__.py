"""Panels, and the recomputation of claimed figures from them."""
