"""The migration from format 1, which named classes by their paths, to format 2."""

from typing import Any

IDS = {
    f"neurodx.{path}": name
    for path, name in {
        "data.gait.reader.GaitReader": "reader/gait",
        "data.sca2.Sca2Reader": "reader/sca2",
        "data.table.reader.TableReader": "reader/table",
        "data.traces.TraceReader": "reader/eye_traces",
        "decisions.decision.Decision": "decision",
        "decisions.forest.Forest": "decision/forest",
        "decisions.highest.Highest": "decision/highest",
        "decisions.tree.Tree": "decision/tree",
        "diagnosis.diagnoser.Step": "task_model",
        "diagnosis.guard.Guard": "input_check",
        "diagnosis.norms.Norms": "reference_ranges",
        "diagnosis.scheme.Scheme": "scheme",
        "diagnosis.scheme.Task": "task",
        "explanation.Words": "words",
        "models.ensemble.classifier.EnsembleClassifier": "model/ensemble",
        "models.ensemble.groves.Groves": "model/ensemble/extra_trees",
        "models.ensemble.ridges.Panel": "model/ensemble/ridge_ensemble",
        "models.ensemble.ridges.Ridges": "model/ensemble/ridges",
        "models.ensemble.scales.Scales": "model/ensemble/scaler",
        "models.few_rules.FewRulesClassifier": "model/few_rules",
        "models.judge.Judge": "model",
        "models.mlp.Perceptron": "model/mlp",
        "models.network.classifier.MCDropoutClassifier": "model/cnn_lstm",
        "models.psmerge.binariser.Binariser": "model/psmerge/binariser",
        "models.psmerge.classifiers.PSMergeClassifier": "model/psmerge/bits",
        "models.psmerge.classifiers.RuleClassifier": "model/psmerge",
        "models.psmerge.cuts.Cuts": "model/psmerge/cuts",
        "models.psmerge.table.Table": "model/psmerge/table",
        "models.svm.SupportVectorMachine": "model/svm",
        "models.trees.BalancedTrees": "model/trees",
        "views.described_windows.DescribedWindows": "view/described_windows",
        "views.description.Description": "view/description",
        "views.gait_description.GaitDescription": "view/gait_description",
        "views.gait_windows.GaitWindows": "view/gait_windows",
        "views.segments.Rows": "view/rows",
        "views.segments.Windows": "view/windows",
    }.items()
}
RENAMED = {
    "task_model": {"judge": "model", "norms": "ranges"},
    "model/ensemble": {"scales_": "scaler_", "panel_": "ridges_", "groves_": "trees_"},
    "model/ensemble/extra_trees": {"sharpness": "inverse_temperature"},
    "model/ensemble/ridge_ensemble": {
        "seats": "members",
        "leanings": "offsets",
        "sharpnesses": "inverse_temperatures",
    },
}
# Settings that format 1 did not have, and whose default has moved on.
THEN: dict[str, dict[str, Any]] = {
    "reader/eye_traces": {"finder": 1},
    "reader/table": {"mend_codes": False},
    "view/gait_description": {"two_feet": False},
}


def migrated(chain: Any, card: dict[str, Any]) -> Any:
    """A format 1 `chain.json` as format 2 has it. The arrays stay as they are."""
    saved = _renamed(chain)["fields"]
    trained = saved["diagnoser"]["fields"]
    steps = [step["fields"] for step in trained["steps"]["tuple"]]
    tasks = [step["task"]["fields"] for step in steps]
    direct = tasks[0]["name"] == "multiclass"
    scheme = {
        "pairs": not direct and not all(task["against_rest"] for task in tasks),
        "rest": any(task["against_rest"] for task in tasks),
        "multiclass": "direct" if direct else "joined",
    }
    classifier = {
        "model": steps[0]["model"]["fields"]["estimator"],
        "view": trained["view"],
        "decision": steps[0]["decision"],
        "scheme": {"type": "scheme", "fields": scheme},
        "coverage": card.get("coverage"),
        "calibrate": False,
        "mc_dropout": trained["dropout"],
        "name": card.get("method"),
        "classes_": trained["classes"],
        "view_": trained["view"],
        "segment_": trained["segment"],
        "tasks_": trained["steps"],
        "calibration_": {"type": "calibration", "fields": {"cutoffs": trained["cutoff"]}},
        "assumed_": None,
        "subject_ranges_": None,
        "marks_": None,
        "reader_": saved["reader"],
        "input_check_": saved["guard"],
        "ranges_": saved["norms"],
        "seen_ranges_": saved["seen_norms"],
    }
    stored = {"type": "classifier", "fields": classifier}
    return {"dict": [["classifier", stored], ["self_check", saved["rehearsed"]]]}


def _renamed(stored: Any) -> Any:
    match stored:
        case {"type": path, "state": {"dict": pairs}}:
            name = IDS.get(path, path)
            fields = {RENAMED.get(name, {}).get(key, key): _renamed(each) for key, each in pairs}
            return {"type": name, "fields": THEN.get(name, {}) | fields}
        case dict():
            return {key: _renamed(each) for key, each in stored.items()}
        case list():
            return [_renamed(each) for each in stored]
    return stored
