"""Any mix of titles, header rows, units, legends and remarks gives the clean file's cohort."""

import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from neurodx.data.files import typed
from neurodx.data.files.cells import read_table
from neurodx.data.files.numbers import number_columns
from neurodx.data.files.tables import located
from neurodx.data.table import TableReader
from neurodx.errors import UserError

TITLES = [
    ["Gait study of ward 3"],
    ["Exported", "2024-03-05", "10:30"],
    ["Gain", "2"],
    ["Operator:", "J. Doe"],
    ["# made by version 1.2"],
    ["100"],
    [],
]
FOOTERS = [["Signed by J. Doe"], ["hc", "healthy"]]


def dressed(random, header, rows, units, groups, summary, message):
    """Each form is there or not, by chance. `groups` are the merged cells above the names."""

    def maybe(*lines):
        return list(lines) if random.random() < 0.5 else []

    rows = list(rows)
    for remark in maybe([]) + maybe(["# a break"]) + maybe(*message) + maybe(header):
        rows.insert(random.integers(1, len(rows)), remark)
    titles = [TITLES[at] for at in random.integers(len(TITLES), size=random.integers(7))]
    legend = ["" if unit else "1 = yes, 2 = no" for unit in units[:-1]] + ["0 low, 9 high"]
    described = [f"what {name} is in column {at}" for at, name in enumerate(header)]
    below = maybe(units) + maybe(legend) + maybe(described) * (header[0] == "subject")
    random.shuffle(below)
    lines = [*titles, *groups, header, *below, *maybe([]), *maybe(summary)]
    return [*lines, *rows, *maybe(["Total", *summary[1:]]), *maybe([], *FOOTERS)]


def saved(random, path, lines):
    """As text in some dialect, with short rows padded or not, or as a workbook."""
    form = random.choice([",.", ";,", "\t.", "\t,", "xlsx"], p=[0.3, 0.3, 0.15, 0.15, 0.1])
    if form == "xlsx":
        book = openpyxl.Workbook()
        for line in lines:
            book.active.append(line)
        book.save(path := path.with_suffix(".xlsx"))
        return path
    width, text = max(map(len, lines)) * random.integers(2), io.StringIO()
    writer = csv.writer(text, delimiter=form[0], lineterminator=random.choice(["\n", "\r\n"]))
    for line in lines:
        cells = [str(c).replace(".", form[1]) if isinstance(c, float) else c for c in line]
        writer.writerow(cells + [""] * (width - len(cells)))
    path.write_text(text.getvalue(), newline="")
    return path


def channels(random, rows):
    """Names with the row above them, the names that they make, and values with a few gaps."""
    count = random.integers(1, 4)
    values = random.normal(5, 2, (rows, 2 * count)).round(2)
    values[random.integers(rows), random.integers(2 * count)] = np.nan
    cells = [["" if np.isnan(value) else float(value) for value in row] for row in values]
    parts = ["hip", "knee", "foot"][:count]
    whole = [f"{part} {side}" for part in parts for side in ("left", "right")]
    merged = [cell for part in parts for cell in (part, "")]
    if count > 1 and random.random() < 0.5:
        return ["left", "right"] * count, merged, whole, values, cells
    return whole, merged if random.random() < 0.3 else None, whole, values, cells


@pytest.mark.parametrize("seed", range(40))
def test_a_sheet_of_people(tmp_path, seed):
    random = np.random.default_rng(seed)
    people = np.repeat([f"P{at}" for at in range(random.integers(3, 9))], 3)
    names, merged, whole, values, cells = channels(random, len(people))
    rows = [
        [who, "pd" if who > "P1" else "hc", *row] for who, row in zip(people, cells, strict=True)
    ]
    lines = dressed(
        random,
        ["subject", "label", *names],
        rows,
        units=["", "", *["[deg]"] * len(names)],
        groups=[["", "", *merged]] if merged else [],
        summary=["Mean", "", *[5.5] * len(names)],
        message=[["Second ward"], ["Mean of hc", "", *[4.5] * len(names)]],
    )
    cohort = TableReader().read(saved(random, tmp_path / "a.csv", lines))
    assert (list(cohort.features), list(cohort.subjects)) == (whole, sorted(set(people)))
    np.testing.assert_array_equal(cohort.values, values)


@pytest.mark.parametrize("seed", range(40))
def test_a_recording_of_one_person(tmp_path, monkeypatch, seed):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(typed, "BLOCK", 4000)
    names, merged, whole, values, cells = channels(random, random.choice([8, 60, 450]))
    lines = dressed(
        random,
        ["time", *names],
        [[at / 100, *row] for at, row in enumerate(cells)],
        units=["s", *["mm"] * len(names)],
        groups=[["", *merged]] if merged else [],
        summary=["Mean", *[5.5] * len(names)],
        message=[["paused by the operator"], [0.035, "MSG turn"], ["MSG", 0.035]],
    )
    path = saved(random, tmp_path / "a.csv", lines)
    for as_numbers in (False, True):
        table = read_table(path, ("subject", "label"), typed=as_numbers)
        assert list(table.cells) == ["time", *whole]
        found = pd.DataFrame(number_columns(located({path: table.cells})))
        np.testing.assert_array_equal(found[whole], values)
        assert table.units == ({"time": "s"} | dict.fromkeys(whole, "mm")) or not table.units
        assert bool(table.units) == (["s", *["mm"] * len(names)] in lines)


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("Trial,walk,fast\ntime,x,y\n0,1,2\n1,3,4\n", ["time", "x", "y"], 2),
        ("Subject,P01\nDate,today\n\nleft,right\n1,2\n3,4\n", ["left", "right"], 2),
        ("Rate,100\nGain,2\nBits,16\nsubject,label,x\na,b,1\n", ["subject", "label", "x"], 1),
        ("Frame,Sub,1,2,3,4\n,,V,V,V,V\n1,0,.5,.6,.7,.8\n", ["Frame", "Sub", *"1234"], 1),
        (
            "Frame#,Time,hip,,knee,\n,,X1,Y1,X2,Y2\n1,0,2,3,4,5\n",
            ["Frame#", "Time", "X1", "Y1", "X2", "Y2"],
            1,
        ),
        ("Mode:,Sum,Average\nBins:,0,0\n10:00:00,1,2\n10:00:01,3,4\n", [0, 1, 2], 2),
        ("1,,\n2,5,6\n3,7,8\n4,9,1\nMSG,start,\n5,2,3\n", [0, 1, 2], 5),
        ("subject,label,x\nMax,a,1\nAnn,b,2\nSD,b,3\n", ["subject", "label", "x"], 3),
        ("side,x,y\nleft,1,2\ntotal,3,4\nleft,1,2\ntotal,3,4\n", ["side", "x", "y"], 4),
        ("subject,label,x,y\n,,-,-\nP1,a,1,2\n", ["subject", "label", "x", "y"], 1),
        ("subject,x,y\nP1,lost,lost\nP2,1,2\nP3,,\nP4,3,4\n", ["subject", "x", "y"], 4),
        ("x,y\nn/a,n/a\n1,2\n,\nn/a,n/a\n3,4\n", ["x", "y"], 4),
    ],
)
def test_layouts_that_chance_does_not_make(tmp_path, text, names, rows):
    (path := tmp_path / "a.csv").write_text(text)
    for as_numbers in (False, True):
        cells = read_table(path, ("subject", "label"), typed=as_numbers).cells
        assert (list(cells), len(cells)) == (names, rows)


def test_a_heading_is_joined_only_where_names_need_it(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "Code,About them,,Reading,,Talking,\n,Age,Sex,pause,rate,pause,rate\nA1,60,m,1,2,3,4\n"
    )
    spoken = [f"{task} {name}" for task in ("Reading", "Talking") for name in ("pause", "rate")]
    assert list(read_table(path).cells) == ["Code", "Age", "Sex", *spoken]
    assert "About them Age" in read_table(path, ("About them Age",)).cells


def test_a_second_table_is_not_taken_for_more_of_the_first(tmp_path):
    rows = "".join(f"{at},1.5,2.5,3.5\n" for at in range(500))
    (path := tmp_path / "a.csv").write_text(f"time,a,b,c\n{rows}\nframe,x,y,z\n{rows}")
    with pytest.raises(UserError, match="row 503: a second table"):
        read_table(path, typed=True)


@pytest.mark.parametrize("late", ["fell", "1,5", "1.500", ""])
def test_a_cell_past_the_head_is_read_as_one_within_it(tmp_path, monkeypatch, late):
    """Or is refused in the same words."""
    monkeypatch.setattr(typed, "BLOCK", 2000)
    rows = [f"{'007' if at > 450 else 100};hc;{at};0,{at}" for at in range(500)]
    rows[480] = f"007;hc;{late};{late}"
    (path := tmp_path / "a.csv").write_text("\n".join(["subject;label;a;b", *rows]))

    def outcome(as_numbers):
        cells = located({path: read_table(path, worded=["subject"], typed=as_numbers).cells})
        try:
            return list(cells["subject"]), str(
                pd.DataFrame(number_columns(cells[["a", "b"]])).sum()
            )
        except UserError as error:
            return str(error)

    assert outcome(True) == outcome(False)


def test_one_file_bears_out_the_decimal_mark_of_another(tmp_path):
    (tmp_path / "a.csv").write_text("x;y\n0,5;1,25\n2,5;3,5\n")
    (tmp_path / "b.csv").write_text("x;y\n1,125;2,250\n3,375;4,125\n")
    assert list(TableReader().read(tmp_path).values[:, 0]) == [0.5, 2.5, 1.125, 3.375]


@pytest.mark.parametrize("seed", range(40))
def test_a_glance_at_a_plain_file_sees_what_a_study_does(tmp_path, monkeypatch, seed):
    random = np.random.default_rng(seed)
    rows = random.choice([2, 7, 60, 450])
    columns = {
        "time": np.arange(rows) / 100,
        "subject": random.choice([["P1", "P2"], ["anna", "bob"], ["1", "2"]])[np.arange(rows) % 2],
        "note": random.choice(["left", "right, fast"], rows),
        "count": random.integers(-5, 2000, rows),
        "sway (mm)": np.append(0.5, random.choice([0.25, -1e-9, 1.234, np.nan], rows - 1)),
    }
    names = [*random.permutation(list(columns)[:4])[: random.integers(1, 5)], "sway (mm)"]
    separator, mark = random.choice([[",", "."], [";", ","], ["\t", "."]])
    options = {"sep": str(separator), "decimal": str(mark), "index": seed % 3 == 0}
    pd.DataFrame(columns)[names].to_csv(path := tmp_path / "a.csv", **options)
    with monkeypatch.context() as patched:
        patched.delattr(typed, "_studied")
        layout, body = typed.typed_rows(path, ["subject"], ["subject"])
    monkeypatch.setattr(typed, "_at_a_glance", lambda *_: None)
    studied, expected = typed.typed_rows(path, ["subject"], ["subject"])
    pd.testing.assert_frame_equal(body, expected)
    assert (layout.start, layout.names, layout.coded) == (2, studied.names, studied.coded)


def test_cells_that_are_merged_down_hold_for_each_row(tmp_path):
    book = openpyxl.Workbook()
    rows = [["P1", "pd", 1.5], ["", "", 2.5], ["P2", "control", 3.5], ["", "", 4.5]]
    for row in [["subject", "label", "sway"], ["", "", "mm"], *rows]:
        book.active.append(row)
    for cells in "A1:A2", "A3:A4", "B3:B4", "A5:A6", "B5:B6":
        book.active.merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    cohort = TableReader().read(tmp_path / "a.xlsx")
    assert (list(cohort.labels), list(cohort.counts)) == (["pd", "control"], [2, 2])


def test_a_report_whose_strides_have_no_names_says_so(tmp_path):
    values = np.random.default_rng(0).uniform(1, 2, (6, 22)).round(2)
    names = ["Cadence", "Speed", "Swing", "Stance", "Stride length", "Toe out"]
    body = pd.DataFrame(values, names).to_csv(header=False)
    (path := tmp_path / "a.csv").write_text(f"Subject:,P1\n\nMeasure,Mean,StDev\n{body}")
    with pytest.raises(UserError, match=r"names only 3 of 23 columns\. Number those after 'StDev'"):
        TableReader().read_new(path, ("Speed",))
    path.write_text(path.read_text().replace("StDev", ",".join(["StDev", *map(str, range(1, 21))])))
    assert TableReader().read_new(path, ("Speed",)).values[:, 0].tolist() == values[1, 2:].tolist()
