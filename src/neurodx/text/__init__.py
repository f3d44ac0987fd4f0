"""Text that people and other programs read: messages, spreadsheets and stored settings."""
