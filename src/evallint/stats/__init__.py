"""Pure numerics, with no knowledge of configs."""
