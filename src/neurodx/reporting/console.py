"""The table that closes a run."""

from neurodx.evaluation.results import Results


def summary(results: Results) -> str:
    scores = results.tables["scores"].query("part == 'test' and metric == 'balanced_accuracy'")
    return scores[["task", "method", "level", "mean"]].to_string(index=False)
