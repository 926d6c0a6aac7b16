"""Check what `netgames compare` wrote, and that the installed packages are whole."""

import csv
import sys
from importlib.resources import files
from pathlib import Path

out = Path(sys.argv[1])
with (out / "summary.csv").open() as file:
    rows = [row for row in csv.DictReader(file) if row["game"] == "prisoners_dilemma"]
assert len(rows) == 4
for row in rows:
    assert abs(float(row["payoff"]) - {"independent_q": 1.15, "coordinated_q": 2.95}[row["learner"]]) < 0.02, row
assert (out / "curves.png").stat().st_size > 10_000
for package in ("netgames_env", "netgames_agents"):
    assert "site-packages" in str(files(package))
    assert (files(package) / "py.typed").is_file()
