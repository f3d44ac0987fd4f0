uri: sqlite:///mlflow.db # or a path, or a server's address; null records nothing
experiment: neurodx
tags: {} # your own, as +tracking.tags.site=havana
