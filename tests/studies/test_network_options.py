"""The options of `read_network`, in studies and on the command line."""

import shlex

import numpy as np
import pytest

from netgames_agents.cli import main, make_parser
from netgames_agents.commands.notation import as_flags, env_table
from netgames_agents.reporting.labels import caption
from netgames_agents.studies.grid import make_grid
from netgames_agents.studies.source import Source
from netgames_env import read_network

CONTACTS = "40 11 12\n40 13 14\n60 11 12\n80 12 13\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "contacts.dat").write_text(CONTACTS)
    (tmp_path / "links.csv").write_text("source,target,hours\nann,bo,2\nbo,cy,3\n")
    return tmp_path


def grid_of(folder, env):
    (folder / "study.toml").write_text(f'[env]\n{env}\n[[learners]]\nlearner = "independent_q"\n')
    return make_grid(Source(folder / "study.toml"), {})


def test_a_refusal_gives_the_line_for_the_study_file(folder):
    line = 'network = { file = "contacts.dat", columns = [2, 3] }'
    with pytest.raises(ValueError, match=r"study\.toml, line 2") as refusal:
        grid_of(folder, 'network = "contacts.dat"')
    assert line in str(refusal.value)
    (cell,) = grid_of(folder, line).cells
    assert list(cell.setting.arguments["network"].labels) == [11, 12, 13, 14]


def test_a_study_in_python_is_answered_in_python():
    study = {"env": {"network": "contacts.dat"}, "learners": ["independent_q"]}
    with pytest.raises(ValueError, match=r"\{'file': 'contacts.dat', 'columns': \(2, 3\)\}"):
        make_grid(Source(study), {})
    study["env"]["network"] = read_network("contacts.dat", columns=(2, 3))
    assert make_grid(Source(study), {}).cells[0].columns["network"] == "contacts.dat"


def test_a_list_of_files_is_swept(folder):
    files = '{ file = "contacts.dat", columns = [2, 3] }, { file = "contacts.dat", columns = [1, 2] }'
    shown = [cell.columns["network"] for cell in grid_of(folder, f'network = [{files}, "ring"]').cells]
    assert shown == ["contacts.dat (columns=[2, 3])", "contacts.dat (columns=[1, 2])", "ring"]


def test_a_file_is_compared_with_and_without_its_weights():
    networks = [read_network("contacts.dat", columns=(2, 3), weight=weight) for weight in (None, "rows")]
    grid = make_grid(Source({"env": {"network": networks}, "learners": ["independent_q"]}), {})
    assert [caption(cell.columns, ["weight"]) for cell in grid.cells] == [("unweighted",), ("weight = rows",)]
    assert [network for _, network in grid.networks] == networks  # the command describes both


def test_one_network_has_one_key_however_it_is_stated(folder):
    forms = [
        'network = "links.csv"\nweight = "hours"',
        'network = { file = "links.csv", columns = [1, 2] }\nweight = "hours"',
        'network = { file = "links.csv", weight = "hours" }',
    ]
    cells = [grid_of(folder, form).cells[0] for form in forms]
    assert len({cell.key for cell in cells}) == 1
    assert cells[0].setting.stated.items() >= {"network": "e665f220515fcc2f", "weight": "hours"}.items()  # as in 0.1.0


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ('network = { file = "links.csv", weight = "hours" }\nweight = "days"', "both 'hours' and 'days'"),
        ('network = { file = "links.csv", column = [1, 2] }', "Did you mean 'columns'"),
        ('network = { file = ["links.csv", "contacts.dat"] }', "needs one file"),
        ('network = { file = "links.csv", header = [true, false] }', "header must be True or False"),
    ],
)
def test_bad_tables_are_refused(folder, env, message):
    with pytest.raises(ValueError, match=message):
        grid_of(folder, env)


@pytest.mark.parametrize(
    ("file", "flags", "read"),
    [
        ("contacts.dat", "--columns 2 3", "4 nodes, 3 links"),
        ("years.npz", "--sheet 2", "4 nodes, 6 links"),
        ("apart.csv", "--no-header", "5 nodes, 3 links"),
    ],
)
def test_a_refusal_gives_the_flags(folder, capsys, file, flags, read):
    np.savez(folder / "years.npz", **{"2018": np.ones((5, 5)), "2019": np.ones((4, 4))})
    (folder / "apart.csv").write_text("child,friend\nann,bo\nbo,cy\n")
    command = (
        f"compare --network {file} ring --game coordination --learners independent_q --steps 5 --runs 1 --workers 1"
    )
    assert main(command.split()) == 2
    assert flags in capsys.readouterr().err
    assert main(shlex.split(f"{command} {flags}")) == 0
    assert read in capsys.readouterr().err


def test_a_name_of_digits_takes_quotes_of_its_own():
    flags = """--columns "'0'" 'first name' --sheet "'2019'\""""
    options = make_parser().parse_args(shlex.split(f"watch {flags}"))
    table = env_table(options, "coordination", "book.xlsx", ["book.xlsx"])
    assert table["network"] == {"file": "book.xlsx", "columns": ["0", "first name"], "sheet": "2019"}
    assert as_flags({"columns": ("0", "first name"), "sheet": "2019"}) == flags


def test_flags_need_a_file(capsys):
    assert main(["compare", "--network", "karate_club", "--no-header"]) == 2
    assert "--header applies only to a network file" in capsys.readouterr().err
