import json

import optuna
import pandas as pd
import pytest

from neurodx.commands import sweep
from neurodx.commands.build import methods_of
from neurodx.commands.config import load
from neurodx.commands.places import choices
from neurodx.commands.sweep_output import check_searchable, with_settings
from neurodx.commands.train import train
from neurodx.data.gait import GaitReader
from neurodx.errors import UserError
from neurodx.evaluation.folds.plan import families
from neurodx.search.searcher import space_of


def table_of(cohort):
    who = {"subject": cohort.subjects[cohort.owners], "label": cohort.labels[cohort.owners]}
    return pd.DataFrame(cohort.values, columns=cohort.features).assign(**who)


@pytest.fixture
def swept(small, tmp_path):
    """Sweep PS-Merge into a folder, and return its trials."""

    def run(name, *more):
        folder = tmp_path / name
        settings = small("table_psmerge", "inner_folds=3", "coverage=null", *more)
        sweep.main(load("sweep", [*settings, f"output_dir={folder}"]))
        return pd.read_csv(folder / "sweep/trials.csv").drop(columns="seconds")

    return run


@pytest.mark.parametrize("experiment", sorted({*choices("experiment")} - {"table_norms"}))
def test_every_experiment_has_a_space_of_settings_that_it_takes(experiment):
    config = load("sweep", [f"+experiment={experiment}"])
    space = space_of(config["search"])
    check_searchable(config, list(space))
    settings = optuna.create_study().ask(space).params
    tuned = families(methods_of(with_settings(config, settings)))
    assert list(map(list, tuned)) == list(map(list, families(methods_of(config))))
    for key, value in settings.items():
        assert next(iter(tuned[0].values())).get_params()[key.replace(".", "__")] == value


def test_a_step_that_is_not_whole_is_kept():
    space = space_of(
        {"a": {"low": 0, "high": 5, "step": 2.5}, "b": {"low": 0, "high": 4, "step": 2}}
    )
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed=0))
    drawn = pd.DataFrame(study.ask(space).params for _ in range(30))
    assert (set(drawn["a"]), set(drawn["b"])) == ({0, 2.5, 5}, {0, 2, 4})
    assert drawn["b"].dtype == int


def test_the_test_subjects_values_change_no_trials_score(swept, tmp_path):
    table = table_of(GaitReader().simulate())
    table.to_csv(tmp_path / "a.csv", index=False)
    first = swept("a", "trials=5", f"data.source={tmp_path / 'a.csv'}")
    tested = pd.read_csv(tmp_path / "a/subjects.csv")
    table.loc[table["subject"].isin(tested["subject"]), table.columns[:12]] *= 1.5
    table.to_csv(tmp_path / "b.csv", index=False)
    second = swept("b", "trials=5", f"data.source={tmp_path / 'b.csv'}")
    pd.testing.assert_frame_equal(first, second)
    assert first["inner_score"].nunique() > 1
    assert not tested.equals(pd.read_csv(tmp_path / "b/subjects.csv"))


def test_a_sweep_resumes_as_if_unbroken_and_its_best_config_trains_the_same(swept, tmp_path):
    swept("parts", "trials=4")
    resumed, whole = swept("parts", "trials=14"), swept("whole", "trials=14")
    pd.testing.assert_frame_equal(resumed, whole)
    assert set(whole["state"]) == {"complete", "pruned"}
    pd.testing.assert_frame_equal(swept("whole", "trials=14"), whole)
    where = ["tracking.uri=null", f"output_dir={tmp_path / 'again'}"]
    train(load("train", ["+experiment=best", *where], str(tmp_path / "whole/sweep")))
    folders = ("parts", "whole", "again")
    assert len({(tmp_path / name / "subjects.csv").read_text() for name in folders}) == 1


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ("data.source=other.csv", "data"),
        ("search.model.bins.high=3", "search space"),
        ("metric=auc", "metric"),
        ("threshold=0.3 positive=als", "positive, threshold"),
    ],
)
def test_resuming_with_other_data_or_another_space_is_refused(
    swept, tmp_path, monkeypatch, change, named
):
    monkeypatch.chdir(tmp_path)
    table_of(GaitReader(seed=1).simulate()).to_csv("other.csv", index=False)
    swept("a", "trials=1")
    with pytest.raises(UserError, match=f"begun with other {named}"):
        swept("a", "trials=2", *change.split())


def test_a_sweep_can_seek_the_best_auc(swept, tmp_path):
    by_auc, usual = swept("a", "trials=2", "metric=auc"), swept("b", "trials=2")
    assert by_auc["model.bins"].equals(usual["model.bins"])
    assert (by_auc["inner_score"] > usual["inner_score"]).all()  # Guessing: 0.5 against 0.25.
    facts = json.loads((tmp_path / "a/metrics.json").read_bytes())["sweep"]
    assert (facts["metric"], facts["score"]) == ("auc", pytest.approx(by_auc["inner_score"].max()))


def test_failed_trials_are_recorded_and_replaced_up_to_the_limit(swept):
    trials = swept("some", "trials=4", "search.model.thresholds=[median,nonsense]")
    failed = trials[trials["state"] == "fail"]
    assert len(trials) - len(failed) == 4
    assert len(failed) > 0
    assert failed["error"].str.contains("nonsense").all()
    with pytest.raises(UserError, match=r"more than most_failures=5.*nonsense"):
        swept("all", "search.model.thresholds=[nonsense]", "most_failures=5")


def test_under_k_fold_each_fold_is_tested_with_its_own_winner(swept, small, tmp_path):
    split = ["split=kfold", "split.k=3", "coverage=null", "inner_folds=3"]
    winners = swept("nested", "trials=4", *split[:2]).query("winner").set_index("study")
    subjects = pd.read_csv(tmp_path / "nested/subjects.csv")
    assert len(winners) == 4
    assert winners["trial"].nunique() > 1
    for fold in range(3):
        won = winners.loc[f"table_psmerge-repeat0-fold{fold}"].filter(like="model.").fillna("null")
        settings = [*split, *(f"{key}={value}" for key, value in won.items())]
        where = f"output_dir={tmp_path / str(fold)}"
        plain = pd.read_csv(
            train(load("train", [*small("table_psmerge", *settings), where])) / "subjects.csv"
        )
        pd.testing.assert_frame_equal(
            *(each.query(f"fold == {fold}") for each in (subjects, plain))
        )


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("+search.model.selekt=[1,2]", "Did you mean 'model.select'"),
        ("search.model.bins.low=9", "search.model.bins"),
        ("trials=0", "trials=0"),
        ("storage=nosuch://me:hunter2@127.0.0.1/db", "cannot be used"),
    ],
)
def test_a_sweep_that_cannot_work_is_refused(swept, setting, message):
    with pytest.raises(UserError, match=message):
        swept("a", setting)


def test_the_best_config_is_not_tested_on_those_it_was_chosen_on(swept, tmp_path):
    swept("a", "trials=1", f"storage={tmp_path / 'a/study.db'}")
    settings = ["+experiment=best", "split=kfold", "tracking.uri=null"]
    with pytest.raises(UserError, match="chosen on 32 of this run's test subjects"):
        train(load("train", settings, str(tmp_path / "a/sweep")))


def test_the_best_config_holds_a_model_of_ones_own(tmp_path):
    for group, text in [
        ("model", "_target_: sklearn.naive_bayes.GaussianNB\nvar_smoothing: 0.1"),
        ("search", "model: {var_smoothing: [0.2, 0.3]}"),
    ]:
        (tmp_path / group).mkdir()
        (tmp_path / group / "bayes.yaml").write_text(text)
    settings = ["data=gait", "model=bayes", "tracking.uri=null", "workers.processes=1", "trials=1"]
    sweep.main(load("sweep", [*settings, f"output_dir={tmp_path / 'a'}"], str(tmp_path)))
    methods = methods_of(load("train", ["+experiment=best"], str(tmp_path / "a/sweep")))
    assert methods["bayes_vote"].model.var_smoothing in (0.2, 0.3)
