import pytest

from neurodx.classifier.scheme import default_positive


@pytest.mark.parametrize("controls", ["control", "Healthy controls", "HC", "0", "no", "non-PD"])
def test_the_positive_class_is_the_one_that_is_not_the_controls(controls):
    assert default_positive((controls, "PD")) == default_positive(("PD", controls)) == "PD"


@pytest.mark.parametrize("classes", [("als", "pd"), ("control", "als", "pd"), ("1", "2")])
def test_nothing_is_guessed_where_no_class_is_plainly_the_controls(classes):
    assert default_positive(classes) is None
