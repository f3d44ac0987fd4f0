"""Cross-validation: a plan, its jobs, and running them."""
