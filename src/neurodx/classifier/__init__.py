"""`SubjectClassifier`: how it is fitted, how it answers, and how it explains itself."""
