"""Decision rules: from the predictions for its segments to a diagnosis of the subject."""
