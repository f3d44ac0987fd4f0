"""The search for settings with Optuna. It is handed training subjects, and no others."""
