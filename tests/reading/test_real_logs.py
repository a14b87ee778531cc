import pytest

import foretell as ft


def test_fines(real_logs):
    options = {"episode": "case_id", "state": "activity", "reaches": "Send for Credit Collection", "abandon_after": 0}
    assert ft.fit(real_logs / "fines.csv.gz", "mc", **options)["Create Fine"] == pytest.approx(0.3387)


def test_sepsis_keeps_the_case_named_na(real_logs):
    options = {"episode": "Case ID", "state": "Activity", "order": "Complete Timestamp", "reaches": "Return ER"}
    estimate = ft.fit(real_logs / "sepsis.csv.gz", "mc", abandon_after=0, **options)
    assert (estimate.values.total_episodes, estimate["ER Registration"]) == (1_050, pytest.approx(0.28))
