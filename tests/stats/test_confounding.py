import numpy as np
import pytest
from scipy.stats import chi2_contingency, kruskal

from neurodx.stats.confounding import Scored, alike, beside, confounders

ILL = np.arange(120) % 2


def of_classes(risks, truth=ILL, **more):
    return Scored.of(truth, np.column_stack([-risks, risks]), **more)


def test_levels_go_with_the_truth_as_in_pearsons_and_kruskals_tests():
    random = np.random.default_rng(0)
    classes, levels, number = random.integers(3, size=90), np.arange(90) % 7, random.random(90)
    table = np.histogram2d(classes, levels, (3, 7))[0]
    expected = chi2_contingency(table * 89 / 90).pvalue
    assert beside(Scored.of(classes, np.zeros((90, 3))), levels).p_truth == pytest.approx(expected)
    expected = kruskal(*(number[levels == each] for each in range(7))).pvalue
    assert beside(Scored.of(number, np.zeros(90)), levels).p_truth == pytest.approx(expected)


@pytest.mark.parametrize("shape", [lambda u, side: u, lambda u, side: np.exp(u) * side])
@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize("noise", [0, 1])
def test_a_score_that_is_only_a_covariate_seldom_remains(shape, numeric, noise):
    random, named = np.random.default_rng(1), 0
    for _ in range(40):
        truth = random.normal(size=120) if numeric else ILL
        cause = 2 * truth + random.normal(size=120)
        scores = cause + noise * random.normal(size=120)
        scored = Scored.of(truth, scores) if numeric else of_classes(scores)
        named += beside(scored, shape(cause, random.choice([-1, 1], 120))).confounds
    assert named >= 37


def test_each_covariate_is_judged_by_itself_and_in_any_order_of_the_people():
    random = np.random.default_rng(2)
    risks = 2 * ILL + random.normal(size=120)
    covariates = {
        "dose": ILL * random.uniform(1, 9, 120),
        "age": (60 + 8 * ILL + random.normal(0, 8, 120)).round(),
        "sex": np.arange(120) // 2 % 2,
        "stage": np.where(ILL, random.integers(1, 9, 120), np.nan),
        "band": np.where(ILL, random.uniform(-1, 1, 120), random.choice([-2, 2], 120) * risks**2),
        "note": np.where(np.arange(120) % 12 == 1, "tired", None),
    }
    covariates["band"] += np.sign(covariates["band"]) * (1 - ILL)
    named, findings = confounders(of_classes(risks), covariates)
    assert named == ["dose", "stage", "band"]
    assert [findings[each].goes_with_truth for each in ("age", "sex")] == [True, False]
    order = random.permutation(120)
    shuffled = {name: values[order] for name, values in covariates.items()}
    again = confounders(of_classes(risks[order], ILL[order]), shuffled)[1]
    assert np.allclose([*again.values()], [*findings.values()], equal_nan=True)


def test_a_covariate_that_sets_one_class_of_three_apart_is_named():
    random, classes = np.random.default_rng(7), np.arange(90) % 3
    scored = Scored.of(classes, 2 * np.eye(3)[classes] + random.normal(size=(90, 3)))
    covariates = {"rate": np.where(classes, "100 Hz", "120 Hz"), "age": random.normal(classes)}
    covariates["year"] = 10 * (classes == 1) + random.random(90)
    assert confounders(scored, covariates)[0] == ["rate", "year"]


def test_two_covariates_that_explain_a_score_only_together_are_both_named():
    random, ill = np.random.default_rng(3), np.arange(400) % 2
    age, weight = ill + random.normal(size=(2, 400))
    named, findings = confounders(of_classes(age + weight, ill), {"age": age, "weight": weight})
    assert named == ["age", "weight"]
    assert all(each.remains for each in findings.values())


def test_a_number_may_be_the_code_of_a_site():
    random = np.random.default_rng(4)
    kinds = np.arange(60) % 2
    sites = np.repeat(np.arange(60), 2)
    ill = np.where(random.random(120) < 0.9, kinds[sites], 1 - kinds[sites])
    assert beside(of_classes(kinds[sites] + random.random(120), ill), sites * 1.0).confounds


def test_copies_in_a_family_are_no_further_evidence():
    random = np.random.default_rng(5)
    risks, sex = ILL + random.normal(size=120), np.arange(120) // 2 % 2
    alone = beside(of_classes(risks), sex).p_remains
    families = of_classes(risks.repeat(4), ILL.repeat(4), groups=np.arange(480) // 4)
    assert np.log(beside(families, sex.repeat(4)).p_remains) == pytest.approx(np.log(alone), 0.05)


def test_sets_are_cut_between_batches_and_never_between_equals():
    days = np.repeat([0, 30, 31, 90, 400], [3, 7, 4, 5, 9]) + 0.0
    hours = days + np.random.default_rng(6).random(28) / 10
    assert len(set(zip(alike(np.zeros((28, 1)), [days]), days, strict=True))) == 5
    sets = alike(np.zeros((28, 1)), [hours])
    assert len(set(zip(sets, days, strict=True))) == len(set(sets))
