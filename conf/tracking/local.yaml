uri: sqlite:///mlflow.db # or a path, a server or postgresql+psycopg://…; null records nothing
experiment: neurodx # MLflow's name for a list of runs
run_name: null # null is the experiment, with what you changed and a short id
tags: {} # your own, as +tracking.tags.site=havana
