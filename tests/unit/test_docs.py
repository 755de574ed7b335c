import re

import pytest
import yaml

from tools.control_plane.checkout import ROOT

MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [ROOT / "README.md", *MANUAL, *sorted(ROOT.glob("roles/*/README.md"))]
INDEX = (ROOT / "README.md").read_text(encoding="utf-8").partition("\n## Manual\n")[2]
TASKS = re.findall(r"\]\((docs/\S+)\)", INDEX.partition("### Tasks")[2].partition("###")[0])


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: str(page.relative_to(ROOT)))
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


def test_the_index_lists_every_page():
    assert {ROOT / link for link in re.findall(r"\]\((docs/\S+)\)", INDEX)} == set(MANUAL)


def test_each_tasks_page_starts_with_a_playbook():
    def starts_with_a_playbook(name):
        opening = (ROOT / name).read_text(encoding="utf-8").partition("\n## ")[0]
        example = re.search(r"^```(\w*)\n(.*?)^```", opening, re.MULTILINE | re.DOTALL)
        return bool(example) and example[1] == "yaml" and "hosts" in yaml.safe_load(example[2])[0]

    assert TASKS
    assert [name for name in TASKS if not starts_with_a_playbook(name)] == []


def test_whatever_names_the_version_names_the_current_one():
    version = yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"]
    files = [*PAGES, *(path for path in ROOT.glob("deploy/**/*") if path.is_file())]

    named = {
        found for path in files for found in re.findall(r"(?:steadystate-k8s-|newTag: )([\d.]*\d)", path.read_text())
    }

    assert named == {version}


def test_the_charts_page_shows_the_values_of_its_file():
    page = (ROOT / "docs/victoriametrics-k8s-stack.md").read_text(encoding="utf-8")
    values = (ROOT / "examples/victoriametrics-k8s-stack/no-operator.yaml").read_text(encoding="utf-8")

    assert yaml.safe_load(re.findall(r"^```yml\n(.*?)^```", page, re.MULTILINE | re.DOTALL)[0]) == yaml.safe_load(
        values
    )
