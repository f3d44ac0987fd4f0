"""The ids under which our types are stored. An id never changes; the class behind it may move.

A class that comes to compute something else gets a new id, and the old id keeps the old class.
"""

from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from neurodx.persistence.legacy.format1 import IDS

TYPES = {
    "classifier": "neurodx.classifier.estimator.SubjectClassifier",
    "inputs": "neurodx.estimators.inputs.Inputs",
    "record": "neurodx.estimators.record.Record",
    "reference": "neurodx.estimators.reference.Reference",
    "target/class": "neurodx.classifier.target.Classes",
    "held_out/class": "neurodx.classifier.scores.held_out.HeldOutClasses",
    "regressor": "neurodx.regressor.estimator.SubjectRegressor",
    "target/score": "neurodx.regressor.target.Scores",
    "held_out/score": "neurodx.regressor.metrics.HeldOutScores",
    "score_chain": "neurodx.regressor.chain.ScoreChain",
    "scale": "neurodx.regressor.scale.Scale",
    "norms": "neurodx.normative.estimator.NormativeModel",
    "target/deviation": "neurodx.normative.target.Unusualness",
    "held_out/deviation": "neurodx.normative.held_out.HeldOutDeviations",
    "norm_chain": "neurodx.normative.chain.NormChain",
    "norm_chain/adjustment": "neurodx.normative.chain.Adjustment",
    "norm_chain/peers": "neurodx.normative.chain.Peers",
    "model/norms": "neurodx.models.norms.Norms",
    "model/norms/controls": "neurodx.models.norms.Controls",
    "view/norm_measures": "neurodx.normative.view.NormMeasures",
    "view/recording_measures": "neurodx.measures.recordings.RecordingMeasures",
    "members": "neurodx.estimators.members.Members",
    "members/member": "neurodx.estimators.members.Member",
    "members/modality": "neurodx.data.modalities.Modality",
    "members/evidence": "neurodx.estimators.evidence.HeldOutEvidence",
    "inputs/joined": "neurodx.estimators.inputs.JoinedInputs",
    "class_chain/joined": "neurodx.classifier.answers.joined.JoinedClasses",
    "score_chain/joined": "neurodx.regressor.joined.JoinedScores",
    "norm_chain/joined": "neurodx.normative.joined.JoinedNorms",
    "class_chain": "neurodx.classifier.answers.chain.ClassChain",
    "calibration": "neurodx.classifier.answers.calibration.Calibration",
    "input_check": "neurodx.persistence.legacy.input_check.InputCheck",
    "input_check/2": "neurodx.estimators.checks.input_check.InputCheck",
    "input_check/limits": "neurodx.estimators.checks.limits.Limits",
    "input_check/scale": "neurodx.estimators.checks.limits.Scale",
    "measure_check": "neurodx.persistence.legacy.input_check.MeasureCheck",
    "reference_ranges": "neurodx.estimators.ranges.ReferenceRanges",
    "scheme": "neurodx.classifier.scheme.Scheme",
    "task": "neurodx.classifier.scheme.Task",
    "task_model": "neurodx.classifier.answers.predictions.TaskModel",
    "words": "neurodx.explanation.Words",
    #
    "reader/eye_traces": "neurodx.data.traces.TraceReader",
    "reader/gait": "neurodx.data.gait.reader.GaitReader",
    "reader/gait_forces": "neurodx.data.gait.forces.ForceReader",
    "reader/sca2": "neurodx.data.sca2.Sca2Reader",
    "reader/table": "neurodx.data.table.reader.TableReader",
    #
    "view/described_windows": "neurodx.views.described_windows.DescribedWindows",
    "view/frames": "neurodx.views.frames.Frames",
    "view/description": "neurodx.persistence.legacy.whole_description.WholeDescription",
    "view/description/3": "neurodx.views.description.Description",
    "view/gait_description": "neurodx.views.gait_description.GaitDescription",
    "view/gait_windows": "neurodx.persistence.legacy.gait_windows.GaitWindows",
    "view/rows": "neurodx.views.segments.Rows",
    "view/side_by_side": "neurodx.views.side_by_side.SideBySide",
    "view/span": "neurodx.views.span.Span",
    "view/window_description/2": "neurodx.views.description.WindowDescription",
    "view/window_detail/2": "neurodx.views.description.WindowDetail",
    "view/windows": "neurodx.views.segments.Windows",
    #
    "model": "neurodx.models.segments.SegmentClassifier",
    "model/cnn_lstm": "neurodx.models.network.heads.MCDropoutClassifier",
    "model/ensemble": "neurodx.models.ensemble.classifier.EnsembleClassifier",
    "model/ensemble/extra_trees": "neurodx.persistence.legacy.extra_trees.ScikitLearnTrees",
    "model/ensemble/extra_trees/2": "neurodx.models.ensemble.extra_trees.ExtraTrees",
    "model/ensemble/forest": "neurodx.models.ensemble.forest.FlatForest",
    "model/ensemble/further_view": "neurodx.models.ensemble.classifier.FurtherView",
    "model/ensemble/ridge_ensemble": "neurodx.models.ensemble.ridges.RidgeEnsemble",
    "model/ensemble/ridges": "neurodx.models.ensemble.ridges.Ridges",
    "model/ensemble/scaler": "neurodx.models.ensemble.scaler.Scaler",
    "model/few_rules": "neurodx.models.few_rules.FewRulesClassifier",
    "model/mlp": "neurodx.models.mlp.Perceptron",
    "model/psmerge": "neurodx.models.psmerge.classifiers.RuleClassifier",
    "model/psmerge/binariser": "neurodx.models.psmerge.binariser.Binariser",
    "model/psmerge/bits": "neurodx.models.psmerge.classifiers.PSMergeClassifier",
    "model/psmerge/cuts": "neurodx.models.psmerge.cuts.Cuts",
    "model/psmerge/table": "neurodx.models.psmerge.table.Table",
    "model/regressor": "neurodx.regressor.chain.SegmentRegressor",
    "model/regressor/cnn_lstm": "neurodx.models.network.heads.MCDropoutRegressor",
    "model/regressor/ensemble": "neurodx.models.regression.ensemble.EnsembleRegressor",
    "model/regressor/ensemble/ridges": "neurodx.models.regression.ensemble.RidgeMixture",
    "model/regressor/ensemble/trees": "neurodx.models.regression.ensemble.RegressionTrees",
    "model/regressor/few_measures": "neurodx.models.regression.few_measures.FewMeasuresRegressor",
    "model/regressor/shrinkage": "neurodx.models.regression.pooling.Shrinkage",
    "model/svm": "neurodx.models.svm.SupportVectorMachine",
    "model/trees": "neurodx.models.trees.BalancedTrees",
    #
    "decision": "neurodx.decisions.decision.Decision",
    "decision/forest": "neurodx.decisions.forest.Forest",
    "decision/highest": "neurodx.decisions.highest.Highest",
    "decision/tree": "neurodx.decisions.tree.Tree",
}
_BY_PATH = {path: name for name, path in TYPES.items()}


def type_id(kind: type) -> str | None:
    return _BY_PATH.get(f"{kind.__module__}.{kind.__qualname__}")


def current_path(target: str) -> str:
    """Where the class is that a stored config names: by its id, or by its path in format 1."""
    return target if target in _BY_PATH else TYPES.get(IDS.get(target, target), target)


def with_type_ids(config: Any) -> Any:
    """A config fit to be stored: each `_target_` of ours is its id."""
    if isinstance(config, list):
        return [with_type_ids(each) for each in config]
    if not isinstance(config, dict):
        return config
    stored = {key: with_type_ids(value) for key, value in config.items()}
    if (target := str(config.get("_target_"))).startswith("neurodx."):
        with suppress(ImportError, AttributeError):
            stored["_target_"] = type_id(resolve_name(current_path(target))) or target
    return stored
