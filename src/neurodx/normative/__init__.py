"""How unusual a person is among controls: z-scores, one deviation, and its p-value."""
