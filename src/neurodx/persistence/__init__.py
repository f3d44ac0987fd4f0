"""The model format: its files, its type ids and its migration. It runs no code from a file."""
