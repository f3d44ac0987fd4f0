"""figshare lists an article's files through its API, a page at a time."""

from collections import Counter
from functools import partial
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any

from neurodx.data.downloads.transfer import Host, Remote, fetch
from neurodx.errors import UserError

PAUSE = 1  # figshare asks for one request a second at most


def fetch_article(article: int, address: str, cache: str | None) -> Path:
    return fetch(f"figshare-{article}", Host(address, PAUSE), partial(_listing, article), cache)


def _listing(article: int, host: Host) -> list[Remote]:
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
