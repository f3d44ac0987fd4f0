"""Decision rules: from the judgements of its segments to a diagnosis of the subject."""
