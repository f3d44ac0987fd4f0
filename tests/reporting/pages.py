import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from bs4 import BeautifulSoup


def first_screen(folder):
    """The sentences of a report's card."""
    page = BeautifulSoup((folder / "report.html").read_text(encoding="utf-8"), "html.parser")
    return [each.get_text() for each in page.select(".card > p:not(.muted), .card li")]


def printed(page, paper, folder):
    """The text on each sheet of a browser's page."""
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext, of poppler, is not installed")
    page.pdf(path=folder / "printed.pdf", format=paper)
    command = ["pdftotext", "-layout", folder / "printed.pdf", "-"]
    return subprocess.check_output(command, encoding="utf-8").split("\f")[:-1]


class Page(HTMLParser):
    """The tags, addresses, words and table rows of a folder's report."""

    def __init__(self, folder):
        super().__init__()
        self.tags, self.sources, self.text, self.rows, self.cell = set(), [], "", [], False
        self.feed((folder / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th"):
            self.cell = True
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        self.cell &= tag not in ("td", "th")

    def handle_data(self, data):
        self.text += data
        if self.cell:
            self.rows[-1][-1] += data

    def row(self, name):
        """The cells of the first row that starts with this name."""
        return next(row[1:] for row in self.rows if row[0] == name)
