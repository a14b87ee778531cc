import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

import foretell as ft
from foretell.cli.main import main
from foretell.methods import chains, ordered
from foretell.reading.options import Options

FUNNEL = Path(__file__).resolve().parents[1] / "examples" / "funnel.csv"
DEMO = [str(FUNNEL), "--episode", "user", "--state", "page", "--reaches", "paid", "--ends", "left"]
MAIN = "from foretell.cli.main import main; main()"
LOG = "episode,state,reward,n\n1,A,0,1\n1,B,1,1\n2,A,0,1\n"


@pytest.fixture
def foretell(tmp_path, monkeypatch, capfd):
    """Run a command in a scratch folder, and give its exit code, standard output and standard error."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["foretell", *arguments])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, *capfd.readouterr()

    return run


def in_a_new_process(code, *arguments, **environment):
    run = subprocess.run(
        [sys.executable, "-c", code, *arguments], env=os.environ | environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return run.stdout


def test_the_result_goes_to_standard_output_and_the_summary_to_standard_error(foretell):
    code, out, err = foretell("fit", *DEMO, "--format", "json")
    assert code == 0
    assert json.loads(out) == ft.fit(FUNNEL, episode="user", state="page", reaches="paid", ends="left").table.to_dicts()
    assert list(json.loads(out)[0]) == "page value low high std_error visits episodes mc ce history_matters".split()  # noqa: SIM905
    assert "4,239 rows, 1,200 episodes (28 unfinished), 10 states" in err


def test_method_options_reach_the_method(foretell):
    Path("log.csv").write_text(LOG)
    _, out, _ = foretell("fit", "log.csv", "--method", "td", "--alpha", "0.5", "--lambda", "1", "--format", "json")
    assert [row["value"] for row in json.loads(out)] == [0.25, 0.5]


def test_compare_tries_each_history_with_each_method(foretell):
    code, out, err = foretell(
        "compare", *DEMO, "--history", "0", "--history", "1", "--method", "mc,ce", "--format", "csv"
    )
    assert (code, len(out.splitlines())) == (0, 6)
    assert "Best: " in err


@pytest.mark.parametrize(
    ("text", "arguments", "words"),
    [
        (LOG, "--state stat", ["stat", '"state"']),
        (LOG.replace("B,1", "B,lots"), "", ["log.csv", "row 3", "reward", "lots"]),
        (LOG.replace("B,1", "B,NaN"), "", ["reward", "NaN"]),
        ("", "", ["log.csv", "no rows"]),
        (LOG.replace("2,A,0,1", "2,A,0,-1"), "--weight n", ["weight", "-1"]),
        (LOG, "--discount 1.5", ["discount", "1.5"]),
        (LOG, "--discount nan", ["discount"]),
        (LOG, "--level 95", ["level", "95"]),
        (LOG, "--method tdcplus", ["tdc-plus"]),
        (LOG, "--alpha 0.1", ["auto", "alpha"]),
        (LOG, "--method tdc --weight n", ["--weight"]),
        (LOG, "-o missing/out.csv", ["missing"]),
        (LOG, "-o log.csv", ["log.csv", "also reads"]),
        (LOG, "--report -", ["--report", "Name a file"]),
        (LOG, "--save log.csv", ["log.csv", "also reads"]),
    ],
)
def test_bad_input_exits_2_names_the_cause_and_loses_nothing(foretell, text, arguments, words):
    Path("log.csv").write_text(text)
    code, out, err = foretell("fit", "log.csv", *arguments.split())
    assert (code, out) == (2, "")
    assert [word for word in words if word not in err] == []
    assert Path("log.csv").read_text() == text


def test_the_help_names_every_method_and_reading_option(foretell):
    words = set(re.findall(r"[\w-]+", foretell("fit", "--help")[1]))
    options = [f"--{option.name.replace('_', '-')}" for option in fields(Options)]
    methods = [method.name for method in (*chains.METHODS, *ordered.METHODS)]
    assert [name for name in options + methods if name not in words] == []


def test_help_loads_nothing_heavy():
    code = "import sys, foretell.cli.main; print({'numpy', 'numba', 'polars', 'scipy'} & set(sys.modules))"
    assert in_a_new_process(code) == "set()\n"


def test_a_second_process_compiles_nothing():
    in_a_new_process(MAIN, "fit", *DEMO)
    trace = in_a_new_process(MAIN, "fit", *DEMO, NUMBA_DEBUG_CACHE="1")
    assert "data loaded" in trace
    assert "data saved" not in trace


def test_a_warm_fit_loads_neither_numbas_compiler_nor_the_learners():
    slow = {"numba.np.arraymath", "foretell.methods.ordered", "foretell.storage", "jinja2", "matplotlib", "pandas"}
    code = f"import atexit, sys; atexit.register(lambda: print({slow} & set(sys.modules))); {MAIN}"
    in_a_new_process(code, "fit", *DEMO)
    assert in_a_new_process(code, "fit", *DEMO).endswith("\nset()\n")


def test_it_runs_where_no_cache_folder_is_writable(tmp_path):
    # A file in place of each folder stops even the root user.
    shutil.copytree(Path(ft.__file__).parent, tmp_path / "foretell", ignore=shutil.ignore_patterns("__pycache__"))
    (blocked := tmp_path / "foretell" / "kernels" / "__pycache__").touch()
    code = "import foretell as ft; print(ft.fit(ft.Episodes.from_lists([('A', 3)]), 'mc', intervals=False)['A'])"
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert in_a_new_process(code, PYTHONPATH=str(tmp_path), **places) == "3.0\n"
    assert not list(tmp_path.rglob("*.nbi"))
