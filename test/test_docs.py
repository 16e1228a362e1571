import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_settings_page_matches_the_declarations():
    written = subprocess.check_output([sys.executable, ROOT / "docs/write_settings.py"], text=True)
    assert (ROOT / "docs/settings.md").read_text() == written


def test_links_lead_to_files():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("uav_tracker/weights/*.md")]
    links = [
        page.parent / link
        for page in pages
        for link in re.findall(r"\]\(([^):#]+)[#)]", page.read_text())
    ]
    assert links
    assert [link for link in links if not link.exists()] == []


def test_python_examples_run(clip, monkeypatch):
    monkeypatch.chdir(clip)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert examples
    for example in examples:
        names = {}
        exec(example, names)
        assert len(names["tracks"])
