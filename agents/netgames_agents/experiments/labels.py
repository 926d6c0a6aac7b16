"""Our names as they read in a figure."""

_TITLES = {
    "prisoners_dilemma": "prisoner's dilemma",
    "scale_free": "scale-free",
    "small_world": "small-world",
    "independent_q": "independent Q",
    "coordinated_q": "coordinated Q",
    "hysteretic_q": "hysteretic Q",
    "giga": "GIGA",
    "giga_wolf": "GIGA-WoLF",
    "wpl": "WPL",
    "fermi": "Fermi imitation",
}


def title(name: str) -> str:
    return _TITLES.get(name, name.replace("_", " "))
