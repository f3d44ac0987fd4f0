"""One cohort, saved in the ways that people save it, is always read the same."""

import numpy as np
import pandas as pd
import pytest

from neurodx.data.checks import check_subjects
from neurodx.data.files import cells, formats
from neurodx.data.files.numbers import number_block, number_columns
from neurodx.data.table import TableReader
from neurodx.errors import UserError

CLEAN = """subject,label,stride (s),force
007,control,1.25,1500.5
007,control,0.875,-2.5
Muñoz,PD,1.125,
Muñoz,PD,1.5,3
NA,PD,2,40
"""
HEADER, *ROWS = CLEAN.splitlines()
VALUES = [[1.25, 1500.5], [0.875, -2.5], [1.125, np.nan], [1.5, 3], [2, 40]]
EUROPEAN = CLEAN.translate(str.maketrans(",.", ";,"))


def lines(*rows):
    return "\n".join(rows) + "\n"


FORMS = {
    "clean": CLEAN,
    "no last line end": CLEAN.strip(),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16 and tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal commas": EUROPEAN,
    "thousands": EUROPEAN.replace("1500,5", "1.500,5"),
    "thousands by space": EUROPEAN.replace("1500,5", "1\u00a0500,5"),
    "separator line": "sep=;\n" + EUROPEAN,
    "quoted decimal commas": lines(
        *('"' + r.replace(";", '","') + '"' for r in EUROPEAN.splitlines())
    ),
    "stray spaces": CLEAN.replace(",", " , "),
    "letter case": CLEAN.replace("subject,label", "Subject,LABEL").replace("NA,PD", "NA,pd"),
    "title": "Gait study, ward 3\nExported,2024,noon\n\n" + CLEAN,
    "padded title": "Gait study,,,\n,,,\n" + CLEAN,
    "units row": lines(HEADER, ",,s,N", *ROWS),
    "unusual units": lines(HEADER, ",,1/min,kg m/s2", *ROWS),
    "filtered index": lines("," + HEADER, *(f"{at**2},{row}" for at, row in enumerate(ROWS))),
    "label marked missing": CLEAN.replace("control,0.875", "#VALUE!,0.875"),
    "empty rows": lines(HEADER, "", *ROWS[:2], ",,,", "  ", *ROWS[2:], ""),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "saved index": lines("," + HEADER, *(f"{7 * at % 5},{row}" for at, row in enumerate(ROWS))),
    "row numbers of R": lines(HEADER, *(f"{at + 1},{r}" for at, r in enumerate(ROWS))),
    "joined files": lines(HEADER, *ROWS[:2], HEADER, *ROWS[2:]),
    "remarks": lines(HEADER, *ROWS[:2], "# next day", *ROWS[2:], "Total,,6.75,1541", "By J. Doe"),
    "label once": CLEAN.replace("control,0.875", ",0.875"),
    "typed gap and minus": CLEAN.replace("1.125,", "1.125,n/a").replace("-", "−"),
    "notes": lines(HEADER + ",notes", ROWS[0] + ',"tired, then\nfine"', *ROWS[1:]),
    "interleaved": lines(HEADER, *(ROWS[at] for at in (4, 2, 0, 3, 1))),
}


def saved(folder, content, name="cohort.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def assert_clean(cohort):
    assert list(cohort.subjects) == ["007", "Muñoz", "NA"]
    assert list(cohort.labels) == ["control", "PD", "PD"]
    assert (cohort.classes, cohort.features) == (("control", "PD"), ("stride (s)", "force"))
    assert list(cohort.counts) == [2, 2, 1]
    np.testing.assert_array_equal(cohort.values, VALUES)
    assert "Missing values: 1, in force (1)." in cohort.notes


@pytest.mark.parametrize("form", FORMS)
def test_text_forms(form, tmp_path):
    assert_clean(TableReader().read(saved(tmp_path, FORMS[form])))


def test_typed_forms(tmp_path):
    frame = pd.DataFrame(VALUES, columns=["stride (s)", "force"])
    frame.insert(0, "subject", ["007", "007", "Muñoz", "Muñoz", "NA"])
    frame.insert(1, "label", pd.Categorical(["control"] * 2 + ["PD"] * 3))
    frame.set_index("subject").to_parquet(tmp_path / "a.parquet")
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": ["A study"]}).to_excel(book, sheet_name="Cover")
        frame.to_excel(book, sheet_name="Data", startrow=2, startcol=1)
    for source in (frame, frame.convert_dtypes(), tmp_path / "a.parquet", tmp_path / "a.xlsx"):
        assert_clean(TableReader().read(source))
    with pd.ExcelWriter(tmp_path / "b.xlsx") as book:
        frame[:2].to_excel(book, sheet_name="Controls", index=False)
        frame[2:].to_excel(book, sheet_name="Patients", index=False)
    with pytest.raises(UserError, match="'Patients' and 'Controls' have the same columns"):
        TableReader().read(tmp_path / "b.xlsx")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "cohort.csv: empty"),
        (HEADER, "cohort.csv: empty"),
        (bytes(range(256)), "not a text table"),
        ("1.5,2.5\n3.5,4.25\n", "no header"),
        ("Title\n\n" + CLEAN.replace("0.875", "fell"), r"row 5: 'fell' in column 'stride \(s\)'"),
        (CLEAN.replace("5,", "5 s,").replace("2,", "2 s,"), "row 2: '1.25 s'.*not a plain number"),
        (CLEAN.replace("40", "inf"), "row 6: 'inf'"),
        (CLEAN.replace("PD,1.5", "control,1.5"), "row 5: subject 'Muñoz' has two labels"),
        (CLEAN.replace("NA,PD", "NA,"), "row 6: subject 'NA' has no label"),
        (CLEAN.replace("NA,PD", ",PD"), "row 6: the subject is empty"),
        *((CLEAN.replace("NA,PD", f"NA,{gap}"), "has no label") for gap in ("-", ".", "Missing")),
        (CLEAN.replace("1.25,1500.5", "fell,fell"), "row 2: 'fell'"),
        (CLEAN.replace("0.875", "0,875"), "row 3: more cells"),
        (CLEAN.replace("0.875,", ""), "row 3: the row ends before column 'force'"),
        (CLEAN.replace("Muñoz,PD,1.125", '"Muñoz,PD,1.125'), "row 4: a quote"),
        (CLEAN.replace("force", "Stride (S)"), "the same name"),
        (CLEAN.replace("force", ""), "column 4 has no name"),
        (CLEAN.replace("subject", "patient"), "no column 'subject'.*data.subject"),
        (CLEAN.replace("label", "group"), "no column 'label'.*data.labels"),
        (CLEAN.replace("1500.5", '"1,500"'), "row 2: '1,500'.*data.decimal"),
        (EUROPEAN.replace("1500,5", "1.500"), "row 2: '1.500'.*data.decimal"),
    ],
)
def test_refusals_name_the_place_and_cause(content, message, tmp_path):
    with pytest.raises(UserError, match=message) as error:
        check_subjects(TableReader().read(saved(tmp_path, content)))
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_a_damaged_file(name, tmp_path):
    with pytest.raises(UserError, match="cannot be read"):
        TableReader().read(saved(tmp_path, CLEAN, name))


@pytest.mark.parametrize(("decimal", "value"), [("point", 1500), ("comma", 1.5)])
def test_the_decimal_setting_decides(decimal, value, tmp_path):
    path = saved(tmp_path, "subject;label;force\na;x;1,500\nb;y;20\n")
    assert list(TableReader(decimal=decimal).read(path).values.ravel()) == [value, 20]
    for plain in (CLEAN, EUROPEAN):
        assert_clean(TableReader(decimal=decimal).read(saved(tmp_path, plain)))


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(formats.MOST_BYTES + 1)
    with pytest.raises(UserError, match="the limit is 1 GB"):
        TableReader().read(tmp_path / "huge.csv")


@pytest.mark.parametrize("seed", range(16))
def test_the_cells_give_back_what_pandas_wrote(seed, tmp_path):
    random = np.random.default_rng(seed)
    shape = random.integers(2, 150), random.integers(2, 6)
    frame = pd.DataFrame(random.normal(size=shape) * 10.0 ** random.integers(-12, 12, shape[1]))
    separator, decimal = [",.", ";,", "\t.", "\t,", " .", " ,", "|.", ";."][seed // 2]
    frame = frame.add_prefix("x") if seed % 2 else frame
    frame.to_csv(tmp_path / "a.txt", sep=separator, decimal=decimal, index=False, header=seed % 2)
    table = cells.read_table(tmp_path / "a.txt").cells
    assert list(table) == list(frame)
    np.testing.assert_array_equal(number_block(table, "a.txt"), frame)


def test_no_second_sheet_vanishes(tmp_path):
    def workbook(second):
        with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
            first.to_excel(book, sheet_name="First", index=False)
            second.to_excel(book, sheet_name="Second", index=False)
        return tmp_path / "a.xlsx"

    first = pd.read_csv(saved(tmp_path, CLEAN), dtype=str, keep_default_na=False)
    for second in (first[:2].drop(columns="force"), first[:2].rename(columns=str.upper)):
        with pytest.raises(UserError, match="'First' and 'Second' have the same columns"):
            TableReader().read(workbook(second))
    cohort = TableReader().read(workbook(first.iloc[:2, :2].assign(age=60)))
    assert_clean(cohort)
    assert "Read the sheet 'First' of a.xlsx, and not Second." in cohort.notes


def test_true_and_false_are_one_and_zero(tmp_path):
    fell = pd.array([True, False, None], dtype="boolean")
    frame = pd.DataFrame({"subject": [*"abc"], "label": ["none", "mild", "mild"], "fell": fell})
    frame["aid"] = [False, False, True]
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    saved(tmp_path, frame.to_csv(index=False).replace("True", "TRUE"))
    for source in (frame, *tmp_path.iterdir()):
        for cohort in (TableReader().read(source), TableReader().read_new(source, ("fell", "aid"))):
            np.testing.assert_array_equal(cohort.values, [[1, 0], [0, 0], [np.nan, 1]])
            assert cohort.classes == ("mild", "none")


@pytest.mark.parametrize("odd", ["0.5", "", "NA", "0,5", " 0.5", "n/a", "1e-3"])
def test_a_wide_table_gives_the_numbers_that_its_columns_give(odd):
    cells = pd.DataFrame(np.arange(360).reshape(3, 120).astype(str), dtype="str").add_prefix("m")
    cells.iloc[1, 7] = odd
    found = number_columns(cells)
    for name in cells:
        np.testing.assert_array_equal(found[name], number_columns(cells[[name]])[name])
