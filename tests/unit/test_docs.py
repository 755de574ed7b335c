import re

import pytest
import yaml

from tools.control_plane.checkout import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *sorted(ROOT.glob("roles/*/README.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    def is_broken(link):
        path, mark, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not anchor or not target.exists():
            return not target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
        return anchor not in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8"))

    assert list(filter(is_broken, links)) == []


def test_whatever_names_the_version_names_the_current_one():
    version = yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"]
    files = [*PAGES, *(path for path in ROOT.glob("deploy/**/*") if path.is_file())]

    named = {
        found for path in files for found in re.findall(r"(?:steadystate-k8s-|newTag: )([\d.]*\d)", path.read_text())
    }

    assert named == {version}
