"""What descriptions measure of a window of any recording."""
