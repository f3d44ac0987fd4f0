import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import auc, confusion_matrix, roc_auc_score

from neurodx.evaluation.results import Results
from neurodx.reporting import scores
from neurodx.reporting.blocks import flattened
from neurodx.reporting.console import summary
from neurodx.reporting.figures import tree, trust
from neurodx.reporting.figures.confusion import matrices
from neurodx.reporting.questions.rules import MOST_ROWS, rules
from neurodx.reporting.reading import Reading
from neurodx.reporting.report import write_report
from neurodx.reporting.table import TextTable
from tests.reporting.pages import Page

OLD = Path(__file__).parents[1] / "fixtures" / "outputs1"


def rule_tables(run):
    return [block for block in flattened(rules(run)) if isinstance(block, TextTable)]


def as_real(folder):
    run = Reading.read(folder)
    return Reading(run.summary | {"simulated": False}, run.tables)


def column(table, name):
    return [row[table.header.index(name)] for row in table.rows if len(row) > 1]


def says_simulated(file):
    return "Simulated data" in file.read_text(encoding="utf-8")


def test_the_sca2_run_has_the_papers_figures_in_a_page_that_stands_alone(finished):
    folder = finished("sca2_mcde")
    names = {file.stem for file in folder.glob("figures/*.png")}
    assert names == {file.stem for file in folder.glob("figures/*.svg")}
    assert names >= {"examples", "split", "passes", "boxes", "tree", "path", "confusion", "roc"}
    sources = [source for source in Page(folder).sources if not source.startswith("#")]
    assert len(sources) == len(names)
    assert all(source.startswith("data:image/svg+xml") for source in sources)


def test_no_figure_names_a_subject_or_has_a_question_for_its_title(finished):
    folder = finished("sca2_mcde")
    subjects = set(Results.read(folder).tables["split"]["subject"])
    for file in folder.glob("figures/*.svg"):
        drawing = file.read_text(encoding="utf-8")
        assert not [name for name in subjects if name in drawing]
        (title, *_) = re.findall(r"<text [^>]*700[^>]*>(.*?)</text>", drawing)[::-1]
        assert "?" not in title


@pytest.mark.parametrize("kind", ["run", "sweep"])
def test_the_results_of_the_first_release_still_make_a_report(kind, tmp_path):
    results = Results.read(OLD / kind)
    write_report(results, tmp_path)
    for text in Page(tmp_path).text, summary(results):
        assert f"{results.summary['headline']['balanced_accuracy']:.1%}" in text


def test_only_a_network_is_said_to_have_dropout_masks(finished):
    assert "dropout" in Page(finished("sca2_mcde")).text
    assert "dropout" not in Page(finished("gait_best")).text


def test_simulated_data_is_named_everywhere_and_never_stands_beside_a_paper(finished, awkward):
    folder = finished("sca2_mcde")
    assert all(says_simulated(file) for file in folder.glob("figures/*.svg"))
    for text in Page(folder).text, summary(Results.read(folder)):
        assert "Simulated data" in text
        assert "Paper" not in text
    assert not any(says_simulated(file) for file in awkward.glob("figures/*.svg"))
    assert "imulated" not in Page(awkward).text + summary(Results.read(awkward))


def test_every_row_of_table_2_has_ours_beside_it(finished):
    run = as_real(finished("sca2_mcde"))
    table = scores.by_level(run)
    pairs = zip(column(table, "Paper"), column(table, "Accuracy"), strict=True)
    ours = {paper.partition(" (")[0]: float(mine) for paper, mine in pairs if paper}
    assert len(ours) == 11
    assert len(list(filter(None, column(scores.weighted(run), "Paper")))) == 3
    svm = run.rows("subjects", method="svm")
    right = 100 * (svm["label"] == svm["prediction"]).mean()
    assert ours["64.71 ± 0.00"] == pytest.approx(right, abs=0.051)
    passes = run.rows("passes", part="validation")["accuracy"]
    assert ours["68.07 ± 0.74"] == pytest.approx(100 * passes.mean(), abs=0.051)
    assert {"Balanced accuracy", "Majority class", "Recall sick"} <= set(table.header)


def test_a_papers_figures_are_not_set_beside_another_cohort(finished):
    run = as_real(finished("sca2_mcde"))
    run.summary["data"]["name"] = "table"
    assert "Paper" not in scores.by_level(run).header


def test_the_gait_papers_40_accuracies_stand_beside_ours(finished):
    folder = finished("gait_psmerge_paper")
    papers = [float(cell) for cell in column(scores.by_task(as_real(folder)), "Paper") if cell]
    assert len(papers) == 40
    assert np.mean(papers[:10]) == pytest.approx(67.3, abs=0.05)
    assert np.mean(papers[10:20]) == pytest.approx(68.0, abs=0.05)
    assert "binarised by their own means" in Page(folder).text
    assert "binarised" not in Page(finished("gait_psmerge")).text


@pytest.mark.parametrize("experiment", ["sca2_mcde", "gait_psmerge", "gait_psmerge_paper"])
def test_the_summary_fits_a_terminal_and_gives_the_score(finished, experiment):
    results = Results.read(finished(experiment))
    text = summary(results)
    assert max(map(len, text.splitlines())) <= 100
    for name in "balanced_accuracy", "balanced_accuracy_low", "balanced_accuracy_high":
        assert f"{results.summary['headline'][name]:.1%}" in text


def test_matrices_are_those_of_the_answers(finished):
    run = Reading.read(finished("gait_psmerge"))
    sheet = matrices(run)
    assert len(sheet) == 2 * 11
    for matrix in sheet[::2]:
        rows = run.rows("subjects", task=matrix.task)
        expected = confusion_matrix(rows["label"], rows["prediction"], labels=matrix.labels)
        assert [[cell.count for cell in row] for row in matrix.cells] == expected.tolist()


def test_a_model_that_judges_whole_subjects_is_scored_once(finished):
    run = Reading.read(finished("gait_psmerge"))
    run.summary["data"]["judged_segment"] = "subject"
    assert len(matrices(run)) == 11
    assert scores.by_level(run).rows.count(["Test subjects"]) == 1
    assert scores.by_task(run).header.count("Accuracy") == 1


def test_undecided_answers_get_a_column(finished):
    run = Reading.read(finished("gait_psmerge"))
    rows = run.rows("confusion", task="als_vs_pd", level="subject")
    more = rows[:1].assign(prediction="undecided", count=7)
    run.tables["confusion"] = pd.concat([rows, more])
    (matrix,) = matrices(run)
    assert matrix.answers == ["als", "pd", "undecided"]
    assert [row[-1].count for row in matrix.cells] == [7, 0]


def test_rule_tables_have_no_gaps_and_say_where_they_are_cut(finished):
    run = Reading.read(finished("gait_psmerge_paper"))
    tables, sizes = rule_tables(run), run.tables["rules"].groupby(["method", "task"], sort=False)
    sizes = sizes.size()
    shown = [*sizes[run.primary], *sizes.drop(run.primary).groupby("method").first()]
    expected = [(min(size, MOST_ROWS), size > MOST_ROWS) for size in shown]
    assert sorted((len(each.rows), "Cut" in each.note) for each in tables) == sorted(expected)
    assert {cut for _, cut in expected} == {True, False}
    assert not {"", "nan"} & {cell for table in tables for row in table.rows for cell in row}


def test_a_cross_validated_run_shows_the_rules_of_the_saved_model(awkward):
    run = Reading.read(awkward)
    _, table = rule_tables(run)
    saved = run.rows("rules", repeat=-1, of="decision")
    assert column(table, "when")[:5] == list(saved["when"][:5])


def test_the_rules_of_a_method_that_is_not_saved_are_shown_too(finished):
    run = Reading.read(finished("gait_best"))
    rows = run.rows("rules", method="psmerge", task="multiclass", repeat=0)
    (table,) = rule_tables(run)
    assert column(table, "answer") == list(rows["answer"])
    behind = [sum(map(int, re.findall(r"\d+", n))) for n in column(table, "windows in training")]
    assert behind == list(rows.filter(regex=" windows$").sum(axis=1))


def test_the_drawn_path_ends_at_the_answer_that_was_given(awkward):
    run = Reading.read(awkward)
    nodes = run.rows("tree", repeat=0).to_dict("records")
    given = run.rows("subjects", repeat=0).set_index("subject")["prediction"]
    for subject, rows in run.rows("features", repeat=0).groupby("subject"):
        leaf = tree.walk(nodes, rows.set_index("feature")["value"])[-1]
        assert nodes[leaf]["answer"] == given[subject]


def test_equally_sure_answers_are_given_together():
    sure = np.array([0.6, 0.9, 0.6, 0.8])
    answers = pd.DataFrame({"label": list("aaba"), "prediction": "a", "p_a": sure, "p_b": 1 - sure})
    shares, accuracies = trust.when_surest(answers)
    assert (list(shares), list(accuracies)) == ([0.25, 0.5, 1], [1, 1, 0.75])


def test_users_text_stays_text(awkward):
    page = Page(awkward)
    assert not page.tags & {"script", "b"}
    assert all(name in page.text for name in Results.read(awkward).summary["data"]["classes"])
    assert "$x^{$ <b>" in page.text
    assert "task (feature)" in page.text


def test_repeats_get_their_own_pictures_and_the_permutation_test_is_told(awkward):
    files = sorted(file.relative_to(awkward).as_posix() for file in awkward.glob("figures/*/*"))
    assert files == [f"figures/repeat{n}/tree.{kind}" for n in (0, 1) for kind in ("png", "svg")]
    assert "labels shuffled between subjects 2 times" in Page(awkward).text


def test_roc_averages_agree_with_scikit_learn(finished):
    run = Reading.read(finished("gait_psmerge"))
    curves = trust.averages(run.answers, run.rows("roc", task="multiclass"))
    truth = pd.get_dummies(run.answers["label"])[run.classes]
    probabilities = run.answers[[f"p_{name}" for name in run.classes]]
    for average in "micro", "macro":
        expected = roc_auc_score(truth, probabilities, average=average)
        assert auc(*curves[f"{average} average"]) == pytest.approx(expected, abs=0.01)
