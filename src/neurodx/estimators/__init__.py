"""What all estimators share: reading new people, the input check, ranges and saving."""
