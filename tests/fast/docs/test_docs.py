"""The docs against the tree that they describe."""

import json
import re
from fnmatch import fnmatchcase

import pytest

from asdeployed.aws.telemetry import Metric
from asdeployed.model.records import FindingKind, Mark, Status
from asdeployed.storage.memories import memory_path
from asdeployed_cli.check.findings import Kind
from aws.sandbox.template import ROOT, source

MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL, *sorted(ROOT.glob("examples/*/README.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def json_blocks(name):
    blocks = re.findall(r"```json\n(.*?)```", (ROOT / "docs" / name).read_text(), re.DOTALL)
    return [json.loads(block) for block in blocks]


@each_page
def test_hcl_is_quoted_from_the_examples(page):
    blocks = re.findall(r"(?:<!-- quote: (\S+) -->\n)?```(\w+)\n(.*?)```", page.read_text(), re.DOTALL)
    for quoted, language, block in blocks:
        assert quoted or language != "hcl", f"this block names no file:\n{block}"
        assert not quoted or block in (ROOT / quoted).read_text()


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in MANUAL if f"({page.relative_to(ROOT)})" not in readme] == []


def test_the_pages_that_code_names_exist():
    sources = [ROOT / "template.yaml", ROOT / "pyproject.toml"]
    for folder in ("cli", "dev", "examples", "functions", "layers", "terraform"):
        sources += [path for path in (ROOT / folder).rglob("*") if path.suffix in (".py", ".tf")]
    named = {name for path in sources for name in re.findall(r"docs/[\w/-]+\.md", path.read_text())}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("reference.md", [*source()["Parameters"], *source()["Outputs"], *Status]),
        ("drift.md", [*Mark, *FindingKind, *(metric.value for metric in Metric)]),
        ("check.md", [*Kind]),
    ],
)
def test_every_public_name_is_documented(page, names):
    text = (ROOT / "docs" / page).read_text()
    assert [name for name in names if f"`{name}`" not in text] == []


def test_the_suggested_deny_statement_covers_the_records_and_spares_the_modules_memory():
    (statement,) = json_blocks("operating.md")
    arn = "arn:aws:ssm:us-east-1:123456789012:parameter{}/ecs/prod/web/name"
    paths = ("/asdeployed", memory_path("/asdeployed"))
    assert [fnmatchcase(arn.format(path), statement["Resource"]) for path in paths] == [True, False]


def test_the_json_shown_has_the_fields_that_are_written(stack):
    stack.running("web", "app:1")
    stack.deploy("web", "app:bad")
    stack.settle()
    stack.sweep()
    (record, heartbeat, _), (event,) = json_blocks("reference.md"), json_blocks("drift.md")
    (finding,) = stack.findings()
    shown = [record, heartbeat, event["detail"], event["detail"]["details"]]
    assert list(map(set, shown)) == list(
        map(set, [stack.record(), stack.heartbeat(), finding, finding["details"]])
    )
