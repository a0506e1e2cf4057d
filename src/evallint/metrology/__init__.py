"""Units, dimensional analysis and uncertainty budgets."""
