"""One figure of a stored study. Matplotlib is imported only when one is drawn."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from netgames_agents.studies.store import open_store
from netgames_env import checks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUFFIXES = (".png", ".pdf", ".svg")


@checks.known_arguments
def plot_study(
    out: str | Path,
    *,
    y: str | None = None,
    x: str | Sequence[str] | None = None,
    where: Mapping[str, Any] | None = None,
    file: str | Path | None = None,
) -> "Figure":
    """Draw one figure of the study in the folder `out`, and return it as a Matplotlib figure.

    Args:
        out: The folder with the results.
        y: "payoff", "greedy_payoff", "share:ACTION", "majority", "time_to_consensus", "nash_gap" or "snapshots".
            Without a payoff table, "reward" or "greedy_reward". Or one of your learner's own `measures`. By default,
            what the study's table leads with.
        x: A swept setting, two of them for a heat map, "learner" for the learners side by side, "step" or "degree".
            By default, what the study sweeps.
        where: Draws only the cells with these settings, each given as a value or a list of values.
        file: A .png, .pdf or .svg file to write the figure to.
    """
    from netgames_agents.reporting.figures import save
    from netgames_agents.reporting.on_request import requested_figure

    if x is None:
        x = []
    axes = [x] if isinstance(x, str) else x
    if not isinstance(y, str | None):
        raise TypeError(f"y must be the name of a quantity, such as 'share:cooperate', not {y!r}.")
    if not (isinstance(axes, Sequence) and all(isinstance(name, str) for name in axes)):
        raise TypeError(f"x must be the name of a setting, or a list of two, not {x!r}.")
    if not isinstance(where, Mapping | None):
        raise TypeError(f"where must be a dict, such as {{'learner': 'fermi'}}, not {where!r}.")
    if file is not None and Path(file).suffix.lower() not in _SUFFIXES:
        raise ValueError(f"Cannot write {file}. A figure's file must end in one of {', '.join(_SUFFIXES)}.")
    with open_store(Path(out)) as store:
        figure = requested_figure(store, y, axes, where or {})
    if file is not None:
        save(figure, Path(file))
    return figure
