import numpy as np
import pytest

from neurodx.data.gait import GaitReader
from neurodx.data.sca2 import Sca2Reader
from neurodx.errors import UserError


@pytest.fixture(scope="module")
def sca2():
    return Sca2Reader().load("simulated")


def test_sca2_has_the_shape_of_the_paper(sca2):
    assert len(sca2) == 85 and sca2.waveform
    assert sca2.values.shape == (pytest.approx(5953, abs=30), 192)
    assert (sca2.values.min(axis=1) == -0.5).all() and (sca2.values.max(axis=1) == 0.5).all()
    table_1 = [(78.3, 21.6, 38, 169), (76.7, 25, 28, 172), (54, 49, 6, 172)]
    for label, row in zip(("control", "presymptomatic", "sick"), table_1, strict=True):
        sizes = sca2.counts[sca2.labels == label]
        assert (sizes.mean(), sizes.std(ddof=1)) == pytest.approx(row[:2], abs=2)
        assert (sizes.min(), sizes.max()) == row[2:]


def test_disease_slows_saccades_and_the_classes_overlap(sca2):
    underway = np.array([np.median((np.abs(each) < 0.3).sum(axis=1)) for each in sca2.by_subject()])
    control, carrier, sick = (underway[sca2.labels == label] for label in sca2.classes)
    assert control.mean() < carrier.mean() < sick.mean()
    assert 2 < sick.mean() / control.mean() < 3.5
    assert carrier.min() < control.max()


@pytest.mark.parametrize("reader", [GaitReader, Sca2Reader])
def test_a_seed_fixes_a_cohort_that_says_it_is_simulated(reader):
    first, again, other = (reader(seed=seed, subjects=15).simulate() for seed in (0, 0, 1))
    assert first.fingerprint == again.fingerprint != other.fingerprint
    assert len(first) == 15 and set(first.labels) == set(first.classes)
    assert first.simulated and all(name.startswith("simulated") for name in first.subjects)


@pytest.mark.parametrize("reader", [GaitReader, Sca2Reader])
@pytest.mark.parametrize("setting", [{"subjects": 1}, {"subjects": 10**9}, {"seed": -1}])
def test_impossible_settings_are_refused(reader, setting):
    with pytest.raises(UserError, match=f"data.{next(iter(setting))}"):
        reader(**setting).simulate()
