"""Print the lowest version of each dependency that pyproject.toml allows, as pip constraints."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for group in (project["dependencies"], *project["optional-dependencies"].values()):
    for requirement in group:
        name, _, floor = requirement.partition(">=")
        if floor:
            print(f"{name.partition('[')[0]}=={floor}")
