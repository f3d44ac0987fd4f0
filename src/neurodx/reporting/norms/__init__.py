"""What is particular to norms in the console and the report."""
