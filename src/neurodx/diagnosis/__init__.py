"""The whole chain from a cohort to diagnoses: how it is trained, how it answers, how it is kept."""
