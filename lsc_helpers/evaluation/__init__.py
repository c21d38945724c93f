"""What two or more experiments share: intervals, budgets, recall, chance and trials."""
