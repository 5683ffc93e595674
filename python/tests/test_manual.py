"""Each ">>>" line of the manual runs among the sample tables, and prints what the page shows.

With UPDATE_MANUAL=1, what it prints is written into the page instead.
"""

import contextlib
import io
import os
import re
import shutil
from pathlib import Path

import pytest

import blr

TOP = Path(__file__).parents[2]
PAGES = [page for page in [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))] if "```pycon" in page.read_text()]


def transcript(block, names):
    lines = []
    for example in re.findall(r"(?m)^>>> .*\n(?:\.\.\. .*\n)*", block):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            try:
                exec(compile(re.sub(r"(?m)^(>>>|\.\.\.) ", "", example), "<manual>", "single"), names)
            except blr.BlrError as error:
                print(f"BlrError: {error}")
        lines += [example, printed.getvalue()]
    return "".join(lines)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(TOP / "docs" / "data", tmp_path / "data"))
    shown, names = page.read_text(), {}
    got = re.sub(r"(?s)(?<=```pycon\n).*?(?=```)", lambda block: transcript(block[0], names), shown)
    if os.environ.get("UPDATE_MANUAL"):
        page.write_text(got)
    else:
        assert got == shown


def test_there_are_pages():
    assert TOP / "docs" / "python.md" in PAGES
