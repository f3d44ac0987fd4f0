"""A saved model's answers for new people, each with its reason."""

from neurodx.prediction.answers import Answer, diagnose, table_of

__all__ = ["Answer", "diagnose", "table_of"]
