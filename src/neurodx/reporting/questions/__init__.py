"""The sections of a report. Each answers one question, and is empty where a run cannot."""
