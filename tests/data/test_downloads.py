"""Downloads, against a server on loopback that behaves as the two hosts do."""

import hashlib
import json
import threading
import time
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from neurodx.data.gait import GaitReader
from neurodx.data.sca2 import Sca2Reader
from neurodx.errors import UserError

ARTICLE = "/articles/11926812"
STRIDE = b"21.9\t1.06\t1.06\t0.36\t0.38\t34.0\t35.8\t0.70\t0.68\t66.0\t64.2\t0.32\t30.2\n"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host, url = self.server, urlsplit(self.path)
        host.asked.append(url.path)
        fault = host.faults[url.path].pop(0) if host.faults[url.path] else None
        body = host.pages.get(url.path)
        if isinstance(fault, int):
            self.answer(fault, b"", {"Retry-After": 7} if fault == 429 else {})
        elif url.path.startswith("/files/"):
            self.answer(302, b"", {"Location": url.path.replace("files", "store")})
        elif body is None:
            self.answer(404, b"", {})
        elif isinstance(body, list):
            start = 10 * (int(parse_qs(url.query)["page"][0]) - 1)
            self.answer(200, json.dumps(body[start : start + 10]).encode(), {})
        elif fault == "silent":
            self.close_connection = True
        elif fault == "cut":
            self.answer(200, body[:3], {"Content-Length": len(body)})
        else:
            self.answer(200, {"wrong": body[::-1], "short": body[:3]}.get(fault, body), {})

    def answer(self, status, body, headers):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def host(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.address = f"http://127.0.0.1:{server.server_port}"
    server.pages, server.asked, server.waits, server.faults = {}, [], [], defaultdict(list)
    monkeypatch.setattr(time, "sleep", server.waits.append)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    stop(server)


def stop(server):
    server.shutdown()
    server.server_close()


@pytest.fixture
def gait(host, tmp_path):
    files = {"als1.ts": STRIDE * 3, "park1.ts": STRIDE * 2, "als1.let": b"raw force"}
    sums = "".join(f"{hashlib.sha256(body).hexdigest()} {name}\n" for name, body in files.items())
    host.pages |= {f"/{name}": body for name, body in files.items()}
    host.pages["/SHA256SUMS.txt"] = sums.encode()
    return GaitReader(address=host.address, cache=str(tmp_path))


@pytest.fixture
def sca2(host, tmp_path):
    host.files = host.pages[f"{ARTICLE}/versions/2/files"] = []
    for number in range(23):
        body = host.pages[f"/store/{number}"] = f"register {number}".encode()
        host.files.append(
            {
                "id": number,
                "name": f"C{number:03}.csv",
                "size": len(body),
                "is_link_only": False,
                "download_url": f"{host.address}/files/{number}",
                "supplied_md5": "",
                "computed_md5": hashlib.md5(body).hexdigest(),
            }
        )
    details = {"version": 2, "files": host.files[:10], "folder_structure": {"22": "control"}}
    host.pages[ARTICLE] = json.dumps(details).encode()
    return Sca2Reader(address=host.address, cache=str(tmp_path))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_published_gait_is_read_and_then_works_offline(host, gait, capfd):
    cohort = gait.load("published")
    assert list(cohort.labels) == ["als", "pd"] and not cohort.simulated
    assert "/als1.let" not in host.asked
    stop(host)
    assert gait.load("published").fingerprint == cohort.fingerprint
    assert capfd.readouterr() == ("", "")


def test_a_damaged_cache_is_repaired(host, gait):
    (gait.fetch() / "als1.ts").write_bytes(STRIDE)
    host.asked.clear()
    assert (gait.fetch() / "als1.ts").read_bytes() == STRIDE * 3
    assert host.asked == ["/als1.ts"]


def test_another_address_does_not_use_the_cache(host, gait):
    gait.fetch()
    with pytest.raises(UserError, match="404"):
        GaitReader(address=f"{host.address}/other", cache=gait.cache).fetch()


def test_every_page_is_fetched_through_redirects_and_politely(host, sca2):
    files = contents(sca2.fetch())
    assert len(files) == 23 and files["control/C022.csv"] == b"register 22"
    assert host.waits == [1] * sum(not path.startswith("/store") for path in host.asked)
    stop(host)
    assert contents(sca2.fetch()) == files


@pytest.mark.parametrize("fault", [202, 429, 503, "cut", "wrong", "short"])
def test_a_passing_fault_is_retried(host, sca2, fault):
    host.faults["/store/1"] = [fault, fault]
    assert contents(sca2.fetch())["C001.csv"] == b"register 1"
    assert (7 in host.waits) == (fault == 429)


@pytest.mark.parametrize(
    ("fault", "cause", "tries"),
    [
        (202, "202", 4),
        (429, "429", 4),
        (404, "404", 1),
        ("silent", "connection", 3),
        ("cut", "connection", 3),
        ("wrong", "checksum", 3),
    ],
)
def test_a_lasting_fault_stops_and_leaves_whole_files(host, sca2, tmp_path, fault, cause, tries):
    host.faults["/store/1"] = [fault] * 100
    with pytest.raises(UserError, match=f"^{host.address}/files/1: .*{cause}.*data.source=PATH.$"):
        sca2.fetch()
    assert host.asked.count("/store/1") == tries
    assert contents(next(tmp_path.glob("*/"))) == {"C000.csv": b"register 0"}
    host.faults.clear()
    assert len(contents(sca2.fetch())) == 23
    assert host.asked.count("/store/0") == 1


def test_without_a_checksum_the_size_is_checked_and_the_copy_guarded(host, sca2):
    host.files[1]["computed_md5"] = ""
    host.faults["/store/1"] = ["short"] * 3
    with pytest.raises(UserError, match="3 bytes came, not 10"):
        sca2.fetch()
    (sca2.fetch() / "C001.csv").write_bytes(b"register 9")
    assert contents(sca2.fetch())["C001.csv"] == b"register 1"


def test_files_of_one_name_are_both_kept(host, sca2):
    host.files[1]["name"] = host.files[0]["name"]
    assert len(contents(sca2.fetch())) == 23


@pytest.mark.parametrize(
    ("change", "cause"), [({"is_link_only": True}, "only a link"), ({"name": "../x"}, "outside")]
)
def test_a_file_that_cannot_be_taken_stops_the_fetch(host, sca2, change, cause):
    host.files[5] |= change
    with pytest.raises(UserError, match=cause):
        sca2.fetch()


def test_a_login_page_is_not_taken_for_the_set(host, gait, sca2):
    host.pages["/SHA256SUMS.txt"] = host.pages[ARTICLE] = b"<html>Sign in</html>"
    for reader in (gait, sca2):
        with pytest.raises(UserError, match="lists none"):
            reader.fetch()


def test_offline_one_line_names_the_address_and_the_remedy(host, gait, sca2):
    stop(host)
    for reader in (gait, sca2):
        with pytest.raises(UserError, match=f"^{host.address}: .*data.source=PATH.$"):
            reader.load("published")
