from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import neurodx
from neurodx.commands.cli import main
from neurodx.data.cohort import Recordings
from neurodx.data.gait import GaitReader
from neurodx.data.prepared import write
from neurodx.errors import UserError


@pytest.fixture
def prepared(tmp_path):
    main(["fetch", "data.source=simulated", f"output_dir={tmp_path / 'raw'}"])
    main(["prepare", "data=gait", f"input={tmp_path / 'raw'}", f"output_dir={tmp_path}"])
    return str(tmp_path / "gait.cohort")


def test_a_prepared_cohort_is_the_cohort_and_stays_simulated(prepared):
    before, after = GaitReader().simulate(), GaitReader().load(prepared)
    assert after.fingerprint == before.fingerprint
    assert (after.simulated, after.classes, after.units) == (True, before.classes, before.units)
    pd.testing.assert_frame_equal(
        after.covariates,
        before.covariates,
        check_names=False,
        check_dtype=False,
        check_index_type=False,
    )


def test_it_is_refused_under_other_settings(prepared):
    with pytest.raises(UserError, match=r"data\.clean"):
        GaitReader(clean=False).load(prepared)


def test_fetch_overwrites_nothing(tmp_path, capsys):
    (tmp_path / "mine.txt").write_text("keep")
    with pytest.raises(SystemExit):
        main(["fetch", "data.source=simulated", f"output_dir={tmp_path}"])
    assert "already holds files" in capsys.readouterr().err


def test_predict_takes_a_prepared_cohort(prepared, finished):
    run = finished("gait_psmerge")
    tested = pd.read_csv(run / "subjects.csv").query("task == 'multiclass'").set_index("subject")
    answers = neurodx.predict(run, prepared).set_index("subject").loc[tested.index]
    assert answers["prediction"].tolist() == tested["prediction"].tolist()


def test_it_carries_recordings_groups_and_repairs(tmp_path):
    reader, path = GaitReader(), tmp_path / "visits.cohort"
    cohort = reader.simulate()
    halves = np.column_stack([cohort.counts - 50, np.full(len(cohort), 50)]).ravel()
    visits = Recordings(np.tile(["a", "b"], len(cohort)), np.arange(len(halves)) // 2, halves)
    cohort = replace(cohort, recordings=visits, groups=np.resize(["x", "y", "z"], len(cohort)))
    write(cohort, reader.settings, path)
    after = reader.load(str(path))
    assert after.fingerprint == cohort.fingerprint
    assert after.repairs and after.repairs == cohort.repairs
    np.testing.assert_equal(after.recordings, visits)


def test_an_old_one_opens_though_readers_gain_settings():
    @dataclass(frozen=True)
    class Later(GaitReader):
        gained: tuple = ()

    path = Path(__file__).parents[1] / "fixtures/outputs1/gait.cohort"
    assert len(Later(subjects=8).load(str(path))) == 8
    with pytest.raises(UserError, match=r"\(data\.gained\)"):
        Later(subjects=8, gained=("x",)).load(str(path))
