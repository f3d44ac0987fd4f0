"""Which class? `SubjectClassifier`, and all that is particular to that question."""
