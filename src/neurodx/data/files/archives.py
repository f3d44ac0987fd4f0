"""The files of a folder, with those inside its archives."""

import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from neurodx.data.files.folders import visible_files
from neurodx.data.files.limits import refuse_oversize
from neurodx.errors import UserError

_TARS = (".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, lzma.LZMAError)


@contextmanager
def unpacked(source: Path) -> Iterator[list[Path]]:
    """Archives are unpacked for the time being. Errors name the archive, and not that copy."""
    with TemporaryDirectory() as scratch:
        files, archives = [], {}
        for at, path in enumerate(visible_files(source) if source.is_dir() else [source]):
            if path.name.lower().endswith((".zip", *_TARS)):
                folder = Path(scratch, str(at), path.name.split(".")[0])
                _unpack(path, folder)
                archives[str(folder)] = str(path)
                files += visible_files(folder)
            else:
                files.append(path)
        refuse_oversize(sum(path.stat().st_size for path in files), source)
        try:
            yield files
        except UserError as error:
            message = str(error)
            for copy, archive in archives.items():
                message = message.replace(copy, archive)
            raise UserError(message) from None


def _unpack(path: Path, folder: Path) -> None:
    try:
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                refuse_oversize(sum(member.file_size for member in archive.infolist()), path)
                archive.extractall(folder)
            return
        with tarfile.open(path) as tar:
            size = 0
            for member in tar:
                refuse_oversize(size := size + member.size, path)
                if member.isfile():
                    tar.extract(member, folder, filter="data")
    except (*_DAMAGE, OSError, EOFError, RuntimeError) as error:
        cause = " ".join(str(error).split())[:120]
        raise UserError(
            f"{path}: cannot be unpacked ({cause}). Get it again, or unpack it and give the folder."
        ) from error
