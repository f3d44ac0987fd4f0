uri: sqlite:///mlflow.db # or a server's address; null records nothing
experiment: neurodx
