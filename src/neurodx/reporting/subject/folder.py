"""A folder of diagnoses: the tables, and the pages that go with them."""

import pandas as pd

from neurodx.classifier import shift
from neurodx.classifier.diagnosis import diagnose, of_recordings, table_of
from neurodx.classifier.estimator import SubjectClassifier
from neurodx.classifier.profile import Profile
from neurodx.data.cohort import Cohort
from neurodx.execution.output import Output
from neurodx.reporting.subject.write import write_pages
from neurodx.text.spreadsheet import write_csv

TABLE = "subjects.csv"


def publish(
    model: SubjectClassifier, cohort: Cohort, out: Output, pages: bool = True
) -> tuple[pd.DataFrame, str]:
    """The table, and how these people differ from the training cohort, if they do."""
    profile = Profile.of(cohort)
    answers, unlike = diagnose(model, cohort, profile), shift.sentence(model.shifts(profile))
    table = table_of(model, answers)
    recordings = None if cohort.recordings is None else of_recordings(model, cohort)
    with out.publishing(last=TABLE) as draft:
        write_csv(table, draft / TABLE)
        if recordings is not None:
            write_csv(recordings, draft / "recordings.csv")
        if pages:
            write_pages(model, cohort, answers, recordings, unlike, draft)
    return table, unlike
