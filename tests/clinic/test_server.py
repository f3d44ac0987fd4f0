"""`neurodx serve` as a process, asked by a browser and by plain requests. People are simulated."""

import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from io import StringIO
from itertools import chain
from pathlib import Path

import pandas as pd
import psutil
import pytest
import requests

import neurodx
from neurodx.commands.cli import main
from tests.reporting.pages import printed
from tests.services import HOST, NEURODX, running

pytestmark = pytest.mark.slow
FIXTURES = Path(__file__).parents[1] / "fixtures/format2"
MODEL, PEOPLE = FIXTURES / "strides-trees", FIXTURES / "strides.csv"
DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.querySelector("h1").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


@contextmanager
def serving(folder, *settings, model=MODEL):
    """Its address and process. The folder is its home, its temporary and its working folder."""
    places = dict.fromkeys(["TMPDIR", "HOME"], str(folder))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    command = [*NEURODX, "serve", f"model={model}", "port=0", *settings]
    with running(command, cwd=folder, env=os.environ | places, **pipes) as process:
        yield process.stdout.readline().split()[-1], process


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("served"), "upload_mb=1") as (address, _):
        yield address


@pytest.fixture(scope="module")
def walks():
    return {
        name: rows.drop(columns="subject") for name, rows in pd.read_csv(PEOPLE).groupby("subject")
    }


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, address):
    """At the end it has asked no other place, and has had no error."""
    page, asked, errors = browser.new_page(), [], []
    page.set_default_timeout(120_000)
    page.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(address)
    yield page
    assert all(url.startswith(address) for url in asked) and not errors
    page.close()


def sent(address, text, name="a.csv", **more):
    return requests.post(f"{address}/answers", files={"files0": (name, text)}, **more)


def streamed(address, chunks):
    """With no length announced."""
    start = b'--x\r\nContent-Disposition: form-data; name="files0"; filename="Eva.pdf"\r\n\r\n'
    kind = {"Content-Type": "multipart/form-data; boundary=x"}
    body = chain([start], chunks, [b"\r\n--x--\r\n"])
    return requests.post(f"{address}/answers", body, headers=kind)


def choose(page, files):
    page.locator("input[type=file]").first.set_input_files(files)


def ask(page):
    page.click("[type=submit]")
    page.wait_for_selector("#print, #message.warning")


def downloaded(page, what):
    with page.expect_download() as download:
        page.click(what)
    return Path(download.value.path()).read_text(encoding="utf-8-sig")


@pytest.mark.parametrize("width", [1280, 320])
def test_a_colleague_gets_a_persons_page_to_read_print_and_save(page, width, walks, tmp_path):
    page.set_viewport_size({"width": width, "height": 700})
    title, walk = page.title(), next(iter(walks.values()))
    columns = downloaded(page, "text=Download an empty file").strip().split(",")
    walk[columns[1:]].to_excel(sheet := tmp_path / "Tuesday (final).xlsx", index=False)
    choose(page, sheet)
    ask(page)
    assert page.inner_text("#message").startswith(f"{sheet.name}: missing column {columns[0]}")
    assert page.evaluate("document.documentElement.scrollWidth") <= width

    walk[columns].to_excel(sheet, index=False)
    choose(page, sheet)
    page.fill("[name=person]", "Eva <img src=x>")
    ask(page)
    model = neurodx.load(MODEL)
    answer = model.full_names()[model.predict(walk)["prediction"][0]]
    assert (page.inner_text("h1"), page.inner_text(".answer")) == ("Eva <img src=x>", answer)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert (page.title(), "Eva" in page.url) == (title, False)

    saved = page.context.browser.new_page()
    saved.set_content(downloaded(page, "#save"))
    assert saved.text_content("main") == page.text_content("main")
    assert saved.locator("a, script, button").count() == 0
    assert all("Eva <img src=x>" in sheet for sheet in printed(page, "A4", tmp_path))
    page.evaluate("addEventListener('beforeprint', () => (window.printed = true))")
    page.click("#print")
    page.wait_for_function("() => window.printed")
    page.emulate_media(media="print")
    assert page.is_visible(".answer") and not page.is_visible("#print")
    page.emulate_media(media="screen")

    page.click("#again")
    assert (page.input_value("[name=person]"), page.locator(".drop li").count()) == ("", 0)
    page.go_back()
    assert "Eva" not in page.content()


@pytest.mark.parametrize(
    ("experiment", "title", "score"),
    [
        ("table_severity", "An estimate of score", "estimates were off by"),
        ("table_norms", "How unusual is this person?", "It called unusual"),
    ],
)
def test_a_score_and_norms_are_served_on_a_phone(
    experiment, title, score, finished, browser, walks, tmp_path
):
    run, walk = finished(experiment), next(iter(walks.values()))
    facts = {"age": "61"} if experiment == "table_norms" else {}
    with serving(tmp_path, model=run) as (address, _):
        page = browser.new_page(viewport={"width": 320, "height": 700})
        page.set_default_timeout(120_000)
        page.goto(address)
        assert page.inner_text("h1") == title and score in page.inner_text("main")
        assert page.evaluate("document.documentElement.scrollWidth") <= 320
        walk = walk[downloaded(page, "text=Download an empty file").strip().split(",")]
        page.evaluate(DROP, ["walk.csv", walk.to_csv(index=False)])
        for name, value in facts.items():
            page.fill(f"[name={name}]", value)
        ask(page)
    (reason,) = neurodx.predict(run, walk.assign(subject="walk", **facts))["reason"]
    assert reason.startswith(page.inner_text(".answer + p"))
    assert ("allowing for age" in reason) == bool(facts)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_a_dropped_table_gives_the_list_of_people_and_predicts_table(page):
    page.evaluate(DROP, [PEOPLE.name, PEOPLE.read_text()])
    page.wait_for_selector(".drop li")
    ask(page)
    expected = neurodx.predict(MODEL, PEOPLE)
    table = pd.read_csv(StringIO(downloaded(page, "#table")))
    pd.testing.assert_frame_equal(table.filter(regex="^p"), expected.filter(regex="^p"))
    for name in expected["subject"][:2]:
        page.get_by_role("link", name=name, exact=True).click()
        assert page.inner_text("h1") == name
        page.go_back()
        page.wait_for_selector("#table")


def test_a_folder_is_taken_and_a_large_file_is_not(page, walks, tmp_path):
    for name, walk in walks.items():
        walk.to_csv(tmp_path / f"{name}.csv", index=False)
    page.locator("input[webkitdirectory]").set_input_files(tmp_path)
    ask(page)
    assert page.locator("tbody tr").count() == len(walks)
    page.click("#again")
    choose(page, {"name": "a.csv", "mimeType": "text/csv", "buffer": bytes(10**6 + 1)})
    ask(page)
    assert "takes 1 MB" in page.inner_text("#message")


def test_two_uploads_at_once_get_their_own_answers(page, browser, address, walks):
    tabs = dict(zip(walks, [page, browser.new_page()], strict=False))
    for name, tab in tabs.items():
        tab.goto(address)
        tab.evaluate(DROP, ["walk.csv", walks[name].to_csv(index=False)])
        tab.fill("[name=person]", name)
    for tab in tabs.values():
        tab.click("[type=submit]")
    for name, tab in tabs.items():
        tab.wait_for_selector("#print")
        assert [each for each in walks if each in tab.content()] == [name]

    texts = [walk.to_csv(index=False) for walk in walks.values()] * 3
    with ThreadPoolExecutor(len(texts)) as pool:
        together = list(pool.map(lambda text: sent(address, text).json(), texts))
    assert together == [sent(address, text).json() for text in texts[: len(walks)]] * 3
    assert len({each["table"] for each in together}) == len(walks)


def test_other_hosts_other_origins_and_large_uploads_are_refused(address):
    text = PEOPLE.read_text()
    assert sent(address, text, headers={"Origin": address}).headers["Cache-Control"] == "no-store"
    assert requests.get(address, headers={"Host": "clinic.example"}).status_code == 400
    for origin in "http://clinic.example", "null", f"http://{HOST}":
        assert sent(address, text, headers={"Origin": origin}).status_code == 403
    for kind, status in ("script", 403), ("iframe", 403), ("document", 200):
        headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": kind}
        assert requests.get(address, headers=headers).status_code == status
    assert sent(address, "1" * 10**6).status_code == 413
    assert streamed(address, [bytes(10**6)]).status_code == 413
    assert requests.post(f"{address}/answers").status_code == 400


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGHUP], ids=["ctrl-c", "closed"])
def test_nothing_is_left_or_logged(stop, tmp_path):
    text = PEOPLE.read_text()
    with serving(tmp_path) as (address, process):
        server = psutil.Process(process.pid)
        assert sent(address, text).ok
        assert {each.laddr.ip for each in server.net_connections()} == {HOST}

        def large():
            """Far more than sockets hold, and than the framework would keep in memory."""
            yield bytes(3 * 10**7)
            held = [each.resolve() for each in Path(f"/proc/{process.pid}/fd").glob("*")]
            assert not any(each.is_relative_to(tmp_path) for each in held)

        assert streamed(address, large()).status_code == 400
        assert sent(address, text.replace("1.", "Eva"), "Eva.csv").status_code == 400
        process.send_signal(stop)
        assert (process.wait(), process.stdout.read().count("\n")) == (0, 1)
    assert list(tmp_path.iterdir()) == []


def test_a_taken_port_and_a_missing_model_get_one_line(address, capsys):
    for settings in [f"model={MODEL}", f"port={address.rpartition(':')[2]}"], ["port=0"]:
        with pytest.raises(SystemExit):
            main(["serve", *settings])
    taken, missing = capsys.readouterr().err.splitlines()
    assert "is taken" in taken and "Name a model" in missing
