"""Every `python` and `sh` block of the manual runs, page by page, and every link leads somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import foretell as ft

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    namespace = {"__name__": "__main__"}
    for language, code in re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M):
        if language == "python":
            exec(compile(code, str(page), "exec"), namespace)
        else:
            run = subprocess.run(["bash", "-ec", code], capture_output=True, text=True)
            assert run.returncode == 0, f"{code}\n{run.stderr}"


@each_page
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    targets = [(page.parent / (name or page.name), anchor) for name, anchor in links]
    assert [path for path, _ in targets if not path.exists()] == []
    assert [(path.name, anchor) for path, anchor in targets if anchor and anchor not in anchors(path)] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_public_name_exists_and_is_documented():
    manual = (ROOT / "docs" / "python.md").read_text("utf-8")
    for name in ft.__all__:
        assert getattr(ft, name) is not None
        assert f"ft.{name}" in manual
