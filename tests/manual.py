"""The pages of the manual, and the examples in them."""

import re
import shlex
from pathlib import Path

import pandas as pd

from tests.desk import make_bars

CHECKOUT = Path(__file__).parents[1]
PATHS = {path.name: path for path in [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *CHECKOUT.glob("docs/*.md")]}
PAGES = {name: path.read_text("utf-8") for name, path in PATHS.items()}
MARKETS = ("north", "south")


def blocks(language, *pages):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [block for page in pages or sorted(PAGES) for block in pattern.findall(PAGES[page])]


def shell_lines(*pages):
    """The words of each line of the shell examples, without `uv run`."""
    lines = [line.removeprefix("uv run ") for block in blocks("sh", *pages) for line in block.splitlines()]
    return [shlex.split(line, comments=True) for line in lines if line]


def commands(*pages):
    """The arguments of each call of ebbwatch."""
    return [words[1:] for words in shell_lines(*pages) if words[0] == "ebbwatch"]


def write_markets(folder):
    """The manual's `markets/`: six years of made-up bars, up to the end of last month."""
    (folder / "markets").mkdir(parents=True)
    end = pd.Timestamp.now().normalize().replace(day=1) - pd.Timedelta(days=1)
    days = pd.bdate_range(end=end, periods=6 * 261, name="date")
    for seed, market in enumerate(MARKETS):
        make_bars(seed=seed).head(len(days)).set_axis(days).to_csv(folder / "markets" / f"{market}.csv")


def current_markets(folder):
    """Those for which the project's desk page shows today's figures."""
    page = (folder / "reports" / "index.html").read_text("utf-8")
    return set(re.findall(r'data-market="(\w+)" data-state="current"', page))


def assert_prints_the_readmes_sample(output):
    """Spacing and the day of the opening aside."""

    def words(text):
        return " ".join(re.sub(r"opened on [\d-]+", "opened", text).split())

    (sample,) = blocks("text", "README.md")
    assert words(output)[: len(words(sample))] == words(sample)
