"""Write funnel.csv: 60 days of a simulated sign-up funnel, exported while some users are still on their way."""

import csv
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

NEXT_PAGE = {
    "landing": {"features": 0.30, "pricing": 0.20, "blog": 0.15, "left": 0.35},
    "blog": {"features": 0.20, "landing": 0.15, "left": 0.65},
    "features": {"pricing": 0.45, "demo call": 0.05, "blog": 0.10, "left": 0.40},
    "pricing": {"sign-up": 0.42, "features": 0.18, "demo call": 0.05, "left": 0.35},
    "demo call": {"trial": 0.60, "checkout": 0.25, "left": 0.15},
    "sign-up": {"trial": 0.70, "pricing": 0.08, "left": 0.22},
    "trial": {"invited team": 0.25, "checkout": 0.25, "support ticket": 0.15, "left": 0.35},
    "support ticket": {"trial": 0.45, "left": 0.55},
    "invited team": {"checkout": 0.75, "support ticket": 0.10, "left": 0.15},
    "checkout": {"paid": 0.80, "pricing": 0.08, "left": 0.12},
}
MEAN_HOURS = {"demo call": 60, "trial": 120, "support ticket": 48, "invited team": 72}  # elsewhere, 10
START, DAYS, USERS = datetime(2026, 3, 1), 60, 1200


def visits(rng: np.random.Generator) -> list[tuple[float, int, str]]:
    rows = []
    for user, hour in enumerate(np.sort(rng.uniform(0, 24 * DAYS, USERS)), 1):
        page = "landing"
        while hour < 24 * DAYS:
            rows.append((hour, user, page))
            if page not in NEXT_PAGE:
                break
            hour += rng.exponential(MEAN_HOURS.get(page, 10))
            page = str(rng.choice(list(NEXT_PAGE[page]), p=list(NEXT_PAGE[page].values())))
    return sorted(rows)


if __name__ == "__main__":
    with Path(__file__).with_name("funnel.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["user", "time", "page"])
        for hour, user, page in visits(np.random.default_rng(0)):
            writer.writerow([f"u{user:04}", f"{START + timedelta(hours=hour):%Y-%m-%d %H:%M:%S}", page])
