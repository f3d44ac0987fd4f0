"""Verified downloads into a cache. Once a set is there, using it needs no network."""

import hashlib
import json
import re
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple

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

PAUSE = 1  # figshare asks for one request a second at most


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


def fetch_database(
    name: str, address: str, wanted: Callable[[str], bool], cache: str | None
) -> Path:
    """From PhysioNet, which lists a database's files in SHA256SUMS.txt."""

    def listing(host: Host) -> list[Remote]:
        sums = host.ask(f"{host.address}/SHA256SUMS.txt").text
        return [
            Remote(file, f"{host.address}/{file}", f"sha256:{digest}")
            for digest, file in re.findall(r"^([0-9a-f]{64}) +(\S+)", sums, re.MULTILINE)
            if wanted(file)
        ]

    return fetch(name, Host(address), listing, cache)


def fetch_article(article: int, address: str, cache: str | None) -> Path:
    """From figshare, whose API lists an article's files a page at a time."""
    return fetch(
        f"figshare-{article}", Host(address, PAUSE), partial(_article_files, article), cache
    )


def _article_files(article: int, host: Host) -> list[Remote]:
    url = f"{host.address}/articles/{article}"
    details = host.ask(url).json()  # its own list of files stops at ten
    files = _all_pages(host, f"{url}/versions/{details['version']}/files")
    folders = details.get("folder_structure") or {}
    paths = {key: PurePosixPath(folders.get(key, ""), file["name"]) for key, file in files.items()}
    uses = Counter(paths.values())
    return [
        _remote(files[key], path if uses[path] == 1 else path.parent / key / path.name)
        for key, path in paths.items()
    ]


def _all_pages(host: Host, url: str) -> dict[str, Any]:
    files: dict[str, Any] = {}
    for page in count(1):
        found = host.ask(f"{url}?page={page}&page_size=100").json()
        if not (new := {str(file["id"]): file for file in found if str(file["id"]) not in files}):
            break
        files |= new
    return files


def _remote(file: dict[str, Any], path: PurePosixPath) -> Remote:
    if file["is_link_only"]:
        raise UserError(
            f"figshare holds only a link for {path}, which cannot be verified: "
            f"{file['download_url']}. Get the files yourself and pass data.source=PATH."
        )
    digest = file["computed_md5"] or file["supplied_md5"]
    return Remote(
        str(path), file["download_url"], f"md5:{digest}" if digest else None, file["size"]
    )
