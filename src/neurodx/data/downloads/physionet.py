"""PhysioNet lists a database's files in SHA256SUMS.txt."""

import re
from collections.abc import Callable
from pathlib import Path

from neurodx.data.downloads.transfer import Host, Remote, fetch


def fetch_database(
    name: str, address: str, wanted: Callable[[str], bool], cache: str | None
) -> Path:
    def listing(host: Host) -> list[Remote]:
        sums = host.ask(f"{host.address}/SHA256SUMS.txt").text
        return [
            Remote(file, f"{host.address}/{file}", f"sha256:{digest}")
            for digest, file in re.findall(r"^([0-9a-f]{64}) +(\S+)", sums, re.MULTILINE)
            if wanted(file)
        ]

    return fetch(name, Host(address), listing, cache)
