"""From a log to what is shown, with nothing made by hand."""

import polars as pl
import pytest
from matplotlib.figure import Figure

import foretell as ft

VISITS = pl.DataFrame(
    {
        "episode": [1, 1, 1, 2, 2, 3, 3, 3, 4],
        "step": [0, 2, 5, 0, 1, 0, 3, 4, 0],
        "state": ["new", "open", "done", "new", "done", "new", "open", "lost", "new"],
        "arm": ["a", "a", "a", "b", "b", "b", "b", "b", "a"],
        "size": [1.0, 2.0, 3.0, 1.0, 3.0, 1.5, 2.5, 0.0, 1.0],
    }
)


@pytest.mark.parametrize(
    ("options", "title"),
    [
        ({"reaches": "done"}, 'Chance of reaching "done", by state'),
        ({"reaches": "done", "method": "td", "alpha": 0.1}, 'Chance of reaching "done", by state'),
        ({"reaches": "done", "intervals": False, "by": "arm"}, 'Chance of reaching "done", by state and arm'),
        ({"reaches": "done", "history": 1}, 'Chance of reaching "done", by state and state_lag1'),
        ({"time_until": "done"}, 'Steps until "done", by state'),
        ({"reward": "step", "order": "step", "state": ["size", "arm"], "bin": "size=2"}, "by size and arm"),
        ({"reward": "step", "order": "step", "feature": ["size", "arm"]}, "by feature"),
    ],
)
def test_each_kind_of_fit_has_a_table_a_plot_and_a_report(tmp_path, options, title):
    estimate = ft.fit(VISITS, **options)
    estimate.report(tmp_path / "report.html")
    assert repr(estimate).splitlines()[0].endswith(title)
    assert estimate.plot(Figure().add_subplot()).get_title("left").replace("\n", " ").endswith(title)
    assert title.split("by ")[1] + "</h1>" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_credit_report_says_where_history_matters(real_logs, tmp_path):
    options = {"episode": "ID", "order": "month", "state": "pay_status", "outcome": "default.payment.next.month"}
    ft.fit(real_logs / "credit.csv.gz", **options).report(tmp_path / "report.html")
    row = '<td class="label">pay_status 2</td><td class="strong">55.2%</td><td>39.2%</td>'
    assert row in (tmp_path / "report.html").read_text(encoding="utf-8")
