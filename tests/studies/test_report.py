import base64
import csv
import os
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from netgames_agents import CoordinatedQ, Linear, run_study
from netgames_agents.cli import main
from netgames_agents.commands.reproduce import PAPERS
from netgames_agents.reproductions.claims import Claim, Estimate, difference, proportion
from netgames_agents.reproductions.tables import verdict_table
from netgames_agents.studies.source import Source
from netgames_env import netgames_v0

LABELS = ["<script>document.title='ran'</script>", r"=1+1 $\frac{$ [bold]", "_hidden"]
FIGURES = ("sweep", "majority", "curves", "actions", "heat-map")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("report")
    learners = [{"learner": "independent_q", "label": label, "gamma": n / 4} for n, label in enumerate(LABELS)]
    learners[1] |= {"alpha": [0.1, 0.5], "epsilon": [0.1, 0.2]}
    game = {"matrix": [[1, 0], [0, 1]], "name": "@$x^$", "actions": ["$a_$", "<b>"]}
    run_study({"name": LABELS[0], "steps": 100, "runs": 2, "env": {"game": game}, "learners": learners}, out)
    assert main(["report", str(out)]) == 0
    return out


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


def check_page(text):
    page = Page(text)
    sources = [value for _, attributes in page.tags for key, value in attributes.items() if key in ("src", "href")]
    assert [source[:22] for source in sources] == ["data:image/png;base64,"] * len(FIGURES)
    assert not {"script", "b"} & {tag for tag, _ in page.tags}
    assert set(LABELS) <= set(page.texts)


def test_the_page_stands_alone_and_labels_stay_text(folder):
    check_page((folder / "report.html").read_text(encoding="utf-8"))
    expected = {f"{name}-1.{kind}" for name in FIGURES for kind in ("png", "pdf")}
    assert {path.name for path in (folder / "figures").iterdir()} == expected
    with (folder / "summary.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert {(row["game"], row["learner"]) for row in rows} == {
        ("'@$x^$", x) for x in (LABELS[0], f"'{LABELS[1]}", "_hidden")
    }


def test_a_report_of_900_cells_opens_with_its_heat_map_and_stays_under_2_mb(tmp_path):
    payoffs = {"temptation": np.linspace(3, 6, 30).tolist(), "sucker": np.linspace(0, 3, 30).tolist()}
    env = {"game": {"name": "prisoners_dilemma"} | payoffs, "network": "ring"}
    run_study({"steps": 20, "runs": 1, "env": env, "learners": "fermi"}, tmp_path, workers=1)
    assert main(["report", str(tmp_path)]) == 0
    assert (tmp_path / "report.html").stat().st_size < 2_000_000
    tags = Page((tmp_path / "report.html").read_text(encoding="utf-8")).tags
    _, first = next(tag for tag in tags if tag[0] in ("img", "table"))
    assert base64.b64decode(first["src"].partition(",")[2]) == (tmp_path / "figures" / "heat-map-1.png").read_bytes()
    assert sum(tag == "tr" for tag, _ in tags) == 901


def test_figures_for_which_the_page_has_no_room_are_still_written(tmp_path, monkeypatch):
    monkeypatch.setattr("netgames_agents.reporting.page._PAGE_BYTES", 0)
    run_study({"steps": 1, "runs": 1, "learners": "fermi"}, tmp_path, workers=1)
    assert main(["report", str(tmp_path)]) == 0
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert text.count("<img") == 1
    assert "only in figures/actions-1.png" in text
    assert (tmp_path / "figures" / "actions-1.pdf").exists()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_in_a_browser(folder, tmp_path):
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --dump-dom" + " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags.split(), "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path}"]
    shown = subprocess.run([*command, (folder / "report.html").as_uri()], capture_output=True, text=True, timeout=120)
    check_page(shown.stdout)


def test_intervals_against_scipy():
    first, second = np.random.default_rng(0).normal(size=(2, 9))
    welch = stats.ttest_ind(3 * first, second[:5], equal_var=False).confidence_interval()
    assert difference(3 * first, second[:5])[1:] == pytest.approx(welch)
    assert proportion([1] * 7 + [0] * 3)[1:] == pytest.approx(stats.binomtest(7, 10).proportion_ci(method="wilson"))


@pytest.mark.parametrize(("low", "high", "verdict"), [(1, 2, "holds"), (-1, 2, "not shown"), (-2, -1, "does not hold")])
def test_a_verdict_follows_from_the_interval(low, high, verdict):
    assert Claim("", "", "", Estimate(0, low, high), above=0).verdict == verdict


def test_a_claim_has_one_row_with_a_verdict_for_each_reading_and_a_reason_only_where_it_fails():
    claims = [
        Claim("1", "shared", "", Estimate(2, 1, 3), above=0, reason="unused"),
        Claim("2", "split", "", Estimate(0, -1, 1), above=0, reason="unused", reading="b"),
        Claim("2", "split", "", Estimate(-2, -3, -1), above=0, reason="why", reading="a"),
        Claim("3", "partial", "", Estimate(2, 1, 3), above=0, reading="b"),
    ]
    table = verdict_table(claims, {"a": "A", "b": "B"}, "note")
    assert [table.header, *table.rows] == [
        ["where", "claim", "A", "B"],
        ["1", "shared", "holds", "holds"],
        ["2", "split", "does not hold (1)", "not shown"],
        ["3", "partial", "does not apply", "holds"],
    ]
    assert table.notes == ["(1) why", "note"]


def test_the_reproduction_spells_out_the_default_schedule_of_exploration():
    settings = Source(Path(PAPERS["oudah2012"].__file__).with_suffix(".toml")).settings
    (stated,) = [one["epsilon"] for one in settings["learners"] if one.get("label") == "default" and "epsilon" in one]
    assert stated["schedule"] == "linear"
    for table in settings["env"]:
        env = netgames_v0.parallel_env(**table | {"game": "coordination"})
        assert CoordinatedQ(env).epsilon == Linear(stated["start"], 0.1, stated["steps"])


@pytest.mark.slow
@pytest.mark.parametrize("paper", PAPERS)
def test_the_verdicts_come_from_the_data(paper, tmp_path, monkeypatch):
    """A few steps are too few to learn anything, so the papers' headlines must not hold."""

    def shortened(path):
        source = Source(path)
        source.settings |= {"steps": 6, "final_steps": 2, "runs": 4}
        for table in source.settings["env"] if paper == "oudah2012" else ():
            table["max_cycles"] = 2
        for learner in source.settings["learners"]:
            learner |= {"runs": 2} if "runs" in learner else {}
        return source

    monkeypatch.setattr("netgames_agents.commands.reproduce.Source", shortened)
    monkeypatch.setattr("netgames_agents.reporting.figures.save", lambda figure, path, dpi=0: path.write_bytes(b""))
    assert main(["reproduce", paper, "--out", str(tmp_path), "--workers", "1"]) == 0
    claims = pd.read_csv(tmp_path / "claims.csv")
    headlines = claims[claims.claim.str.contains("all cooperate|reach an optimum")]
    assert len(headlines) >= 4
    assert "holds" not in set(headlines.verdict)
    assert "that holds." not in (tmp_path / "report.html").read_text(encoding="utf-8")
