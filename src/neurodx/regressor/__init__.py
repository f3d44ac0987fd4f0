"""How severe? `SubjectRegressor`, and all that is particular to that question."""
