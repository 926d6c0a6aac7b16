"""Print each requirement of the package and its tests, pinned to the oldest release that pyproject.toml allows."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
for requirement in [*project["dependencies"], *project["optional-dependencies"]["dask"]]:
    print(requirement.replace(">=", "=="))
