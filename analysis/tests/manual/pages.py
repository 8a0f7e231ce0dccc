"""The manual's pages, and the parts of them that tests read."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[3]
PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    # From "```csv counts.csv", or from a first line such as "# study.toml".
    file_name: str | None


def text_of(page):
    return (ROOT / page).read_text()


@cache
def tokens_of(page):
    return MarkdownIt().enable("table").parse(text_of(page))


def blocks_of(page, *languages):
    blocks = []
    for token in tokens_of(page):
        language, _, name = token.info.partition(" ")
        if token.type == "fence" and (language in languages or not languages):
            first_line = token.content.partition("\n")[0]
            if language == "toml" and first_line.endswith(".toml"):
                name = first_line.removeprefix("# ")
            blocks.append(Block(language, token.content, name or None))
    return blocks


def section_of(page, heading):
    return text_of(page).split(f"\n## {heading}\n")[1].split("\n## ")[0]
