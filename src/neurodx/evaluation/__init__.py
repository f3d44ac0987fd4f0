"""Splits, runs over them, and the measures of how well a method works on new people.

`output_dir` is a new folder under `outputs/` unless you name one, and is never overwritten. Its
files name subjects and hold parts of their signals: treat it as patient data. A table is there
only if the run has something to put in it, and is also in `Results.tables`. Scores are fractions,
and `low` and `high` are a 95% interval. Text that a spreadsheet would run as a formula has a `'`
in front.

The results
-----------
report.html, figures/
    The report, and its figures as PNG and SVG.
model/
    The primary method: all that `predict` needs.
metrics.json
    `signal` (true or false), `confounders` (what may explain it), the `verdict` that says both,
    `headline` (the primary method's scores), `scores` by task and method,
    `primary_method`, `positive`, `threshold`, `simulated`, fingerprints, and `format`, which is 3.
    It is written last, so a folder that has it is finished.
config.yaml, run.json
    The resolved settings; the commit, data hashes and start time.
subjects.csv
    For each test subject: `task, method, repeat, subject, label, prediction`, `p_CLASS`,
    `data_uncertainty`, `model_uncertainty`, `set`, `segments` and `fold`. For a score, a row is a
    recording, with `recording, target, prediction, low, high`, a rating's `grade` and the `guess`.
    Norms have `deviation` and `p_value`.
repeats.csv, scores.csv
    Each metric in each repeat; and its mean, SD, minimum, maximum and interval.

For a paper
-----------
participants.csv, flow.csv
    The people by class; how many were read, left out, cleaned, scored and undecided.
matrix.csv
    The confusion matrix in people: the `mean` over repeats, and as a whole `count`.
roc.csv, calibration.csv, decision_curve.csv
    The points of those figures.
tradeoff.csv
    The `specificity` and `threshold` at each of a few sensitivities.
shortcuts.csv
    What each covariate and the best column score alone, the method's lead, and whether they are
    `beaten`.
adjusted.csv
    For each covariate: `p_class` that it goes with the class, `p_remains` that the signal remains
    beside it, the score with the classes weighted to agree in it, and what the method adds.
confounders.csv
    For a score or norms, each covariate's two tests: `p_truth` and `p_remains`.
modalities.csv
    Each modality's score `alone`, how far that is below all together (`alone_loss`), the score
    `without` it, and that loss (`without_loss`). Each is of the people who have the modality.
z_scores.csv, measures.csv, classes.csv
    For norms: everyone's z-scores in the first repeat; each class's median of them; its scores.
subgroups.csv, groups.csv, new_site.csv
    The scores at each level of a covariate, in each site, and as expected at a new one.
within_class.csv, change.csv
    For a score: its metrics in each class apart, and for change within people.
importance.csv
    For each cluster of correlated measures, the fall in the true class's probability when it is
    swapped. `top_share` is the share of folds with it among the first three.
conditions.csv
    How many folds chose each of PS-Merge's conditions, and the range of their thresholds.
described.csv
    What the primary method saw of each subject, as a mean over their windows and recordings: a
    "95th percentile" is the mean of the windows' own. `neurodx measure` takes whole recordings.
learning.csv
    The score by the number of training subjects, with `learning_curve=true`.
shift.csv
    In an external validation: how far each measure lies from the training cohort's, in SDs.

The details
-----------
confusion.csv
    `task, method, level, repeat, label, prediction, count` on test subjects. `level` is `segment`
    or `subject`.
counts.csv
    The same for every `part` and level. `pass` is summed over the passes; at level `tree`, `draw`
    numbers the trees.
split.csv
    Each subject's part in each fold. Repeat -1 is the saved fit of a cross-validated run.
ranks.csv
    The subjects' order in a few features, by which `compare` knows the same people.
segments.csv, examples.csv
    The primary method's probabilities for each test segment in the first repeat; a few signals.
passes.csv, history.csv
    The accuracy of each pass; loss and accuracy by epoch.
passes/
    The pass × segment × class arrays as safetensors, named `TASK/PART`, with subjects in the order
    of `split.csv`.
rules.csv, tree.csv, features.csv
    For the first fold of each repeat: the rules, the tree's nodes, and what the decision read.
    For a score, the rules are the points of `few_measures`.

Metrics of classes
------------------
accuracy, balanced_accuracy, recall_CLASS, undecided
    `majority` is the accuracy of always naming the largest class. The task `binary_mean` is the
    mean over all two-class tasks.
precision, recall, f1
    Weighted by class size.
auc
    Each class against the others, averaged; `auc_positive` is the positive class's own.
sensitivity, specificity, lr_positive, lr_negative
    Of the positive class against all others.
ppv, npv
    Only at a stated `prevalence`, as a study's share of patients is seldom a clinic's.
brier
    With a `prevalence`, people are weighted to it.
ece, calibration_slope, calibration_intercept
    At the class shares of the tested people; `ece` over ten equal bins. A slope below 1 means that
    risks are too extreme.
coverage, coverage_CLASS, set_size
    Of the prediction sets.
"""
