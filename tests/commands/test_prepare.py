import pandas as pd
import pytest

import neurodx
from neurodx.commands.cli import main
from neurodx.data.gait import GaitReader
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
