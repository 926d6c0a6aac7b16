import sys

import numpy as np
import pytest
from PIL import Image, ImageColor

from netgames_agents.cli import main
from netgames_env.mechanisms.sysadmin import SysAdmin
from netgames_env.rendering.style import palette


def test_the_gif_ends_with_defectors_on_the_left_and_cooperators_on_the_right(tmp_path):
    assert main(["watch", "--agents", "20", "--frames", "6", "--steps", "4000", "--out", str(tmp_path / "a.gif")]) == 0
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 6
        gif.seek(5)
        panels = np.hsplit(np.array(gif.convert("RGB"), int), 2)
    left, right = ([(np.abs(panel - color).max(axis=2) < 12).sum() for color in palette(2)[:2]] for panel in panels)
    assert left[1] > left[0]
    assert right[0] > right[1]


def test_a_task_is_drawn_by_its_state(tmp_path):
    learners = ["--learners", "constant(action=wait)", "constant(action=reboot)"]
    assert main(["watch", "--env", "sysadmin", *learners, "--frames", "3", "--out", str(tmp_path / "a.gif")]) == 0
    with Image.open(tmp_path / "a.gif") as gif:
        gif.seek(2)
        panels = np.hsplit(np.array(gif.convert("RGB"), int), 2)
    good = ImageColor.getrgb(SysAdmin.looks["good"])
    never_rebooted, always_rebooted = ((np.abs(panel - good).max(axis=2) < 24).sum() for panel in panels)
    assert always_rebooted > 5 * never_rebooted


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_it_points_to_the_gif(monkeypatch, capsys):
    monkeypatch.delenv("DISPLAY", raising=False)
    assert main(["watch", "--learners", "independent_q"]) == 2
    assert "--out watch.gif" in capsys.readouterr().err
