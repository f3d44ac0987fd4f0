"""Verified downloads into a cache. Once a set is there, using it needs no network."""

import hashlib
import json
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import pooch
import requests
from filelock import FileLock
from requests.adapters import HTTPAdapter, Retry
from tqdm import tqdm

from neurodx.errors import UserError

# figshare answers 202, with no content, to a request that it will not serve yet.
BUSY = Retry(
    total=3,
    connect=0,  # a failed connection is pooch's to try again
    read=0,
    other=0,
    backoff_factor=1,
    status_forcelist=(202, 429, 500, 502, 503, 504),
    retry_after_max=60,
    raise_on_status=False,
)
LOCAL_COPY = "Try again, or get the files by other means and pass data.source=PATH."


class RefusalError(Exception):
    """The host's last word. Not a `UserError`: that is a ValueError, which pooch tries again."""


class Remote(NamedTuple):
    """A file as its host lists it."""

    name: str
    url: str
    checksum: str | None  # algorithm:digest
    size: int | None = None


class Host(requests.Session):
    """A connection that waits when the host is busy, and pauses between requests."""

    def __init__(self, address: str, pause: float = 0) -> None:
        super().__init__()
        self.address = address.rstrip("/")
        self.pause = pause
        for scheme in ("http://", "https://"):
            self.mount(scheme, HTTPAdapter(max_retries=BUSY))

    def ask(self, url: str, stream: bool = False) -> requests.Response:
        time.sleep(self.pause)
        reply = self.get(url, timeout=(10, 30), stream=stream)
        if reply.status_code != requests.codes.ok:
            reply.close()
            raise RefusalError(f"{url}: the host answered {reply.status_code}.")
        return reply


def fetch(
    name: str, host: Host, listing: Callable[[Host], list[Remote]], cache: str | None
) -> Path:
    """The folder of a set, with every file checked, and downloaded if it is missing or damaged."""
    root = Path(str(cache)).expanduser() if cache else pooch.os_cache("neurodx")
    # A mirror's files must never pass for another address's.
    folder = root / f"{name}-{hashlib.sha256(host.address.encode()).hexdigest()[:8]}"
    record = root / f"{folder.name}.json"
    pooch.get_logger().setLevel("WARNING")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with host, FileLock(root / f"{folder.name}.lock"):
            remotes = _recorded(record) or _listed(host, listing)
            progress = tqdm(remotes, desc=name, unit="file", leave=False, disable=None)
            verified = [_verified(remote, host, folder) for remote in progress]
            record.write_text(json.dumps(verified))
    except RefusalError as error:
        raise UserError(f"{error} {LOCAL_COPY}") from error
    except requests.RequestException as error:
        raise UserError(f"{host.address}: cannot be reached. {LOCAL_COPY}") from error
    except OSError as error:
        raise UserError(f"{root}: {error.strerror}. Set data.cache to another folder.") from error
    return folder


def _recorded(record: Path) -> list[Remote]:
    with suppress(FileNotFoundError, ValueError):
        return [Remote(*entry) for entry in json.loads(record.read_text())]
    return []


def _listed(host: Host, listing: Callable[[Host], list[Remote]]) -> list[Remote]:
    try:
        remotes = listing(host)
    except (KeyError, TypeError, requests.JSONDecodeError):
        remotes = []
    if not remotes:
        raise UserError(f"{host.address}: the answer lists none of the set's files. {LOCAL_COPY}")
    for remote in remotes:
        path = PureWindowsPath(remote.name)  # knows both kinds of slash
        if path.anchor or ".." in path.parts:
            raise UserError(f"{host.address}: lists {remote.name!r}, outside the set. {LOCAL_COPY}")
    return remotes


def _verified(remote: Remote, host: Host, folder: Path) -> Remote:
    """Fetch a file. Where the host gave no checksum, that of this copy guards it from now on."""
    store = pooch.Pooch(
        folder, "", {remote.name: remote.checksum}, {remote.name: remote.url}, retry_if_failed=2
    )
    try:
        path = store.fetch(remote.name, downloader=partial(_download, host, remote))
    except UserError:
        raise
    except requests.RequestException as error:
        raise UserError(f"{remote.url}: the connection failed. {LOCAL_COPY}") from error
    except ValueError as error:
        raise UserError(
            f"{remote.url}: {remote.name} does not match its checksum, and was discarded. "
            f"{LOCAL_COPY}"
        ) from error
    return remote._replace(checksum=remote.checksum or f"sha256:{pooch.file_hash(path)}")


def _download(host: Host, remote: Remote, url: str, target: str, _: pooch.Pooch) -> None:
    bar = tqdm(total=remote.size, unit="B", unit_scale=True, leave=False, disable=None, delay=1)
    with bar, host.ask(url, stream=True) as reply, Path(target).open("wb") as file:
        for chunk in reply.iter_content(2**16):
            bar.update(file.write(chunk))
        if remote.size not in (None, file.tell()):
            raise UserError(f"{url}: {file.tell()} bytes came, not {remote.size}. {LOCAL_COPY}")
