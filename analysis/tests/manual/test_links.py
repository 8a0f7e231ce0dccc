"""Every link and path in the manual leads somewhere, and so does every mention of a page."""

import re

import pytest
from pages import PAGES, ROOT, text_of, tokens_of

PUBLISHED = [
    "CHANGELOG.md",
    *(str(page.relative_to(ROOT)) for page in ROOT.glob("results/published/**/README.md")),
]
SOURCE_FOLDERS = [
    "analysis",
    "benchmarks",
    "configs",
    "drivers",
    "engine",
    "examples",
    "scripts",
    "workflows",
]


def links_of(page):
    parts = [child for token in tokens_of(page) for child in token.children or []]
    targets = [part.attrGet("href") or part.attrGet("src") for part in parts]
    return [target for target in targets if target and "://" not in target]


def anchors_of(page):
    """As GitHub derives them from the headings."""
    tokens = tokens_of(page)
    headings = [tokens[i + 1].content for i, t in enumerate(tokens) if t.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = (ROOT / page).parent / name if name else ROOT / page
    return target.exists() and (not anchor or anchor in anchors_of(target))


@pytest.mark.parametrize("page", PAGES + PUBLISHED)
def test_links_lead_to_a_file_and_a_heading(page):
    assert [link for link in links_of(page) if not leads_somewhere(page, link)] == []


@pytest.mark.parametrize("page", PAGES)
def test_named_source_files_exist(page):
    paths = re.findall(rf"(?<![\w/])(?:{'|'.join(SOURCE_FOLDERS)})/[\w./-]*\w", text_of(page))
    assert [path for path in set(paths) if not (ROOT / path).exists()] == []


def test_the_readme_links_to_every_page():
    assert set(PAGES) - set(links_of("README.md")) == {"README.md"}


def test_pages_that_the_source_names_exist():
    sources = [path for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*")]
    mentions = {
        mention.decode()
        for path in sources
        if path.is_file() and path.suffix != ".pyc"
        for mention in re.findall(rb"docs/[\w-]+\.md(?:#[\w-]+)?", path.read_bytes())
    }
    assert mentions
    assert [each for each in mentions if not leads_somewhere("README.md", each)] == []


def test_the_page_for_contributors_names_each_folder_of_the_source_once():
    parents = ["analysis/qcdfr", "drivers", "engine", "engine/src"]
    folders = [path.relative_to(ROOT) for parent in parents for path in ROOT.glob(f"{parent}/*/")]
    left_out = {"__pycache__", "benchmarks", "src", "tests"}
    text = text_of("docs/contributing.md")
    counts = {str(each): text.count(f"`{each}/`") for each in folders if each.name not in left_out}
    assert counts == dict.fromkeys(counts, 1)
