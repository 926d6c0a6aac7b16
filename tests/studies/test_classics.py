"""`netgames reproduce classics`, shortened."""

import csv
from functools import partial

import numpy as np
import pytest
from PIL import Image

from netgames_agents.cli import main
from netgames_agents.reproductions import classics


@pytest.mark.slow
def test_the_verdicts_come_from_the_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(classics, "experiments", partial(classics.experiments, 0.002))
    assert main(["reproduce", "classics", "--out", str(tmp_path)]) == 0
    with (tmp_path / "claims.csv").open(encoding="utf-8") as file:
        verdicts = {row["measure"]: row["verdict"] for row in csv.DictReader(file)}
    assert verdicts["critical_ratio"] == verdicts["cooperators at r = 3.8"] == "holds"
    assert verdicts["cooperators at r = 3.68"] == "does not hold"  # 16 sweeps are too few for them to die out
    assert len(list((tmp_path / "figures").glob("*.pdf"))) == 4
    with Image.open(tmp_path / "kaleidoscope.gif") as gif:
        gif.seek(gif.n_frames - 1)
        frame = np.asarray(gif.convert("RGB"))
    assert (frame == np.rot90(frame)).all()

    assert main(["reproduce", "classics", "--out", str(tmp_path)]) != 0
    assert "would be overwritten" in capsys.readouterr().err
