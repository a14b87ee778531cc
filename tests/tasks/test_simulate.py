import numpy as np
import polars as pl
import pytest
from scipy import sparse
from typer.testing import CliRunner

import foretell as ft
from foretell.cli.main import app
from foretell.tasks import moves

FUNNEL = np.array([[0, 0.6, 0, 0.4], [0.2, 0, 0.5, 0.3], [0, 0, 0, 0], [0, 0, 0, 0]])
FUNNEL_VALUES = [0.3 / 0.88, 0.5 / 0.88, 1, 0]


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def simulate(words):
    result = CliRunner().invoke(app, ["simulate", "-o", "log.csv", "--truth", "truth.csv", *words.split()])
    if result.exception:
        raise result.exception
    return pl.read_csv("log.csv"), pl.read_csv("truth.csv")


@pytest.mark.parametrize(
    ("words", "make"),
    [
        ("random-walk --size 19 --outcome left=-1", lambda: ft.tasks.random_walk(19, (-1, 1))),
        ("pyramid --height 5 --task-seed 3", lambda: ft.tasks.pyramid(5, seed=3)),
        ("random_acyclic", ft.tasks.random_acyclic),
        ("random-cyclic --states 9", lambda: ft.tasks.random_cyclic(9)),
        ("boyan", ft.tasks.boyan),
        ("grid --size 3", lambda: ft.tasks.grid(3)),
    ],
)
@pytest.mark.parametrize("block", [5, 1 << 20])
def test_the_files_hold_the_sample_and_the_values(monkeypatch, words, make, block):
    monkeypatch.setattr(moves, "LARGEST_BLOCK", block)
    rows, truth = simulate(f"{words} --episodes 12 --seed 4 --discount 0.9")
    log = make().sample(12, seed=4)
    assert rows.to_dict(as_series=False) == {
        "episode": np.repeat(range(12), log.lengths).tolist(),
        "step": [step for length in log.lengths for step in range(length)],
        "state": log.states.tolist(),
        "reward": log.rewards.tolist(),
    }
    assert truth.columns == ["state", "value"]
    assert truth.rows() == list(enumerate(make().values_at(0.9)))


@pytest.mark.parametrize(
    "text",
    [
        "from,to,probability\nhome,cart,.6\nhome,left,.4\ncart,home,.2\ncart,paid,.5\ncart,left,.3\n",
        "\ufeffTo, From, P\r\ncart,home,3/5\r\nleft,home,2/5\r\nhome,cart,.2\r\npaid,cart,.5\r\nleft,cart,.3\r\n\r\n",
        ",home,cart,paid,left\nhome,0,.6,0,.4\ncart,.2,0,.5,.3\npaid,0,0,1,0\nleft,0,0,0,1\n",
        "state,left,paid,cart,home\nhome,.4,,.6,\ncart,.3,.5,,.2\npaid,,,,\nleft,,,,\n",
        "home,cart,paid,left\n0,.6,0,.4\n.2,0,.5,.3\n0,0,1,0\n0,0,0,1\n",
    ],
)
def test_each_layout_of_a_file_gives_the_same_chain(tmp_path, text):
    (tmp_path / "chain.csv").write_bytes(text.encode())
    rows, truth = simulate("chain.csv --outcome paid=1 --terminal paid --terminal left")
    assert dict(truth.rows()) == pytest.approx(dict(zip(["home", "cart", "paid", "left"], FUNNEL_VALUES, strict=True)))
    assert set(rows.filter(step=0)["state"]) == {"home"}


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("chain.npy", np.save),
        ("chain.npz", lambda name, matrix: sparse.save_npz(name, sparse.csr_array(matrix))),
        ("chain.csv", lambda name, matrix: np.savetxt(name, matrix, delimiter=",")),
    ],
)
def test_a_bare_matrix_numbers_its_states(name, save):
    save(name, FUNNEL)
    rows, truth = simulate(f"{name} --outcome 2=1 --start 1")
    assert truth["value"].to_list() == pytest.approx(FUNNEL_VALUES)
    assert set(rows.filter(step=0)["state"]) == {1}


def test_rewards_come_from_a_column_or_an_option(tmp_path):
    (tmp_path / "steps.csv").write_text("from,to,probability,reward\na,a,.5,1\na,b,.5,3\n")
    (tmp_path / "bare.csv").write_text("from,to,probability\na,a,.5\na,b,.5\n")
    assert dict(simulate("steps.csv")[1].rows()) == pytest.approx({"a": 4, "b": 0})
    assert dict(simulate("bare.csv --reward b=10 --reward -1")[1].rows()) == pytest.approx({"a": 8, "b": 10})


@pytest.mark.parametrize(
    ("words", "text", "message"),
    [
        ("piramid", "", 'Did you mean "pyramid"'),
        ("grid --task-seed 1", "", "--task-seed does not apply to grid"),
        ("grid --episodes 0", "", "episodes must be a whole number"),
        ("grid --seed -1", "", "seed must be"),
        ("grid --discount 2", "", "--discount must be"),
        ("grid --truth log.csv", "", "also reads or writes"),
        ("chain.csv -o chain.csv", "0.5", "also reads or writes"),
        ("random-walk --outcome up=1", "", '--outcome names "up"'),
        ("random-walk --outcome left=low", "", "STATE=NUMBER"),
        ("chain.csv", "", "chain.csv: "),
        ("chain.csv", "0,x\n0,0\n", 'chain.csv: Row 1, column 2 holds "x"'),
        ("chain.csv", "0;.5\n0;0\n", "Separate cells with commas"),
        ("chain.csv", "0,1\n0,1\n", 'state "1" never ends'),
        ("chain.csv", "0,.5\n0,.5\n0,.5\n", "one row more"),
        ("chain.csv", "from,to\na,b\n", '"probability"'),
        ("chain.csv", "from,to,p\na,b,.5\na,b,.5\n", "Row 2 has a step that is listed again"),
        ("chain.csv", "from,to,p\na,,.5\n", "Row 2 has an empty state"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(tmp_path, words, text, message):
    (tmp_path / "chain.csv").write_text(text)
    with pytest.raises(ft.InputError, match=message):
        simulate(words)
    assert [path.name for path in tmp_path.iterdir()] == ["chain.csv"]
