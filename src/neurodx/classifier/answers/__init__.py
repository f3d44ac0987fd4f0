"""A fitted classifier's answers: probabilities, sets, confidence and reasons."""
