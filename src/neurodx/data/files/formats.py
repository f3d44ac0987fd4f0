"""The formats that are read and how large a file may be; and how to export the others."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from neurodx.errors import UserError
from neurodx.text.wording import cause_of

TEXT = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
SPSS, STATA = (".sav", ".zsav"), (".dta",)
EDF, WFDB = (".edf", ".bdf"), (".hea",)
PLAIN_TABLES = (*TEXT, *WORKBOOKS, *PARQUET)
SUFFIXES = (*PLAIN_TABLES, *SPSS, *STATA, *EDF, *WFDB)
READ = "CSV, TSV, txt, xlsx, Parquet, SPSS, Stata, EDF, BDF or WFDB"

_WITH_MNE = "Export it as EDF, from its own software or with MNE's raw.export"
_NOT_READ = {
    ".arff": ("a Weka ARFF file", "Save it as CSV in Weka's Explorer"),
    ".mat": ("a MATLAB file", "Export it with writetable(T, 'data.csv')"),
    ".rds .rda .rdata": ("an R file", "Export it with write.csv(data, 'data.csv')"),
    ".sas7bdat .xpt": ("a SAS file", "Export it as CSV with PROC EXPORT"),
    ".por": ("an SPSS portable file", "Save it as .sav in SPSS"),
    ".jmp .omv .jasp .pzfx .mtw": ("a statistics program's project", "Export its data as CSV"),
    ".numbers": ("an Apple Numbers file", "Export it as CSV or Excel"),
    ".xlsb": ("a binary Excel workbook", "Save it as xlsx"),
    ".mdb .accdb .sqlite .db": ("a database", "Export the table as CSV"),
    ".json .jsonl .xml": ("a JSON or XML file", "Export its rows as CSV"),
    ".h5 .hdf5 .nwb .nc": ("an HDF5 file", "Export its table as CSV or Parquet"),
    ".npy .npz": ("a NumPy file", "Export it with pandas.DataFrame(array).to_csv"),
    ".pkl .pickle .feather": ("a pickle or Feather file", "Export it with pandas' to_parquet"),
    ".c3d": ("a C3D motion capture", "Export its channels as CSV from the capture software"),
    ".vhdr .vmrk .eeg": ("a BrainVision recording", _WITH_MNE),
    ".set .fdt": ("an EEGLAB recording", _WITH_MNE),
    ".fif .gdf .cnt .xdf": ("a FIF, GDF, Neuroscan or XDF recording", _WITH_MNE),
    ".acq .adicht .smr .tdms": ("an acquisition program's file", "Export it as EDF or CSV"),
    ".wav .mp3 .flac .m4a": ("a sound file", "Measure it first, as with Praat, and give a table"),
    ".dcm .nii": ("a medical image", "Measure it first, and give a table"),
    ".pdf .doc .docx": ("a document", "Copy its table into a spreadsheet"),
    ".zip .tar .tgz .7z .rar .bz2 .xz": ("an archive", "Unpack it, and give what it holds"),
}
NOT_READ = {suffix: told for suffixes, told in _NOT_READ.items() for suffix in suffixes.split()}

MOST_BYTES = 10**9
MOST_CELLS = 10**8


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def unzipped(path: Path) -> Path:
    """walk.csv.gz is walk.csv, and so has the stem `walk` and the suffix `.csv`."""
    return path.with_suffix("") if is_gzip(path) else path


def stem_of(path: Path) -> str:
    return unzipped(path).stem


def suffix_of(path: Path) -> str:
    return unzipped(path).suffix.lower()


def refuse_unread_format(path: Path) -> None:
    if told := NOT_READ.get(suffix_of(path)):
        raise UserError(f"{path}: {told[0]}, which neurodx does not read. {told[1]}.")
    if is_gzip(path) and suffix_of(path) in SUFFIXES and suffix_of(path) not in TEXT:
        raise UserError(f"{path}: only text tables are read in gzip. Unpack it.")


@contextmanager
def decoding(path: Path, kind: str) -> Iterator[list[warnings.WarningMessage]]:
    """Around a library's reader: its warnings are collected, and its failure is one line."""
    try:
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always")
            yield warned
    except UserError:
        raise
    except ImportError as error:
        raise UserError(
            f"{path}: reading {kind} needs an extra. Run: pip install 'neurodx[formats]'"
        ) from error
    except FileNotFoundError as error:
        other = Path(error.filename or "another file").name
        raise UserError(f"{path}: needs {other}. Give all files of the recording.") from error
    except Exception as error:  # a damaged file fails wherever the decoder happens to be
        cause = cause_of(error)
        raise UserError(f"{path}: cannot be read as {kind} ({cause}). Export it again.") from error


def refuse_oversize(size: int, path: Path) -> None:
    if size > MOST_BYTES:
        raise UserError(
            f"{path}: {size / 1e9:.1f} GB of data, and the limit is {MOST_BYTES / 1e9:g} GB. "
            "Keep fewer rows or columns."
        )


def refuse_cells(count: int, path: Path) -> None:
    if count > MOST_CELLS:
        raise UserError(
            f"{path}: {count:,} cells, and the limit is {MOST_CELLS:,}. Keep fewer rows or columns."
        )
