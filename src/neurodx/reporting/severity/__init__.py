"""What is particular to a score in the console, the report and a person's page."""
