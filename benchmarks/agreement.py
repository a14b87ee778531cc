"""Check foretell against the authors' SwiftTD and against rlax, on simulated data. Both peers compute in float32."""

from collections.abc import Iterator

import numpy as np
import rlax
import swifttd
from scipy import sparse

import foretell as ft

TOLERANCE = 1e-4
DISCOUNT, LAMBDA = 0.9, 0.8


def swift(name: str, features: np.ndarray, layout) -> tuple[str, np.ndarray, np.ndarray]:
    """The prediction made on reaching each row."""
    rewards = np.random.default_rng(1).standard_normal(len(features)) * 0.3 + np.roll(features[:, 0], 1)
    # With α = 0.01, ten active features would meet the bound η exactly, and rounding would decide the branch.
    options = {"alpha": 0.012, "eta": 0.1, "epsilon": 0.999, "theta": 0.001, "eta_min": 1e-10}
    ours = ft.linear_learner("swift", features.shape[1], lambda_=LAMBDA, discount=DISCOUNT, **options)
    theirs = swifttd.SwiftTDNonSparse(features.shape[1], LAMBDA, 0.012, DISCOUNT, 0.0, 0.1, 0.999, 0.001, 1e-10)
    theirs.step(features[0].tolist(), 0.0)
    pairs = []
    for x, reward, next_x in zip(features, rewards[1:], features[1:], strict=False):
        pairs.append((ours.predict(next_x), theirs.step(next_x.tolist(), reward)))
        ours.step(layout(x), reward, layout(next_x))
    return name, *np.transpose(pairs)


def comparisons() -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    random = np.random.default_rng(0)
    yield swift("swift, dense", random.standard_normal((2000, 10)), np.asarray)
    yield swift("swift, sparse", 1.0 * (random.random((2000, 100)) < 0.1), sparse.csr_array)

    rewards, values = random.standard_normal(500, np.float32), random.standard_normal(501, np.float32)
    terminated, rho = random.random(500) < 0.05, 2 * random.random(500, np.float32)
    discounts, before, after = np.float32(DISCOUNT) * ~terminated, values[:-1], values[1:]
    returns, shared = ft.returns, {"terminated": terminated, "discount": DISCOUNT}
    yield (
        "discounted returns",
        returns.discounted_returns(rewards, after, **shared),
        rlax.discounted_returns(rewards, discounts, after),
    )
    yield (
        "n-step returns",
        returns.n_step_returns(rewards, after, n=7, **shared),
        rlax.n_step_bootstrapped_returns(rewards, discounts, after, 7),
    )
    yield (
        "λ-returns",
        returns.lambda_returns(rewards, after, lambda_=LAMBDA, **shared),
        rlax.lambda_returns(rewards, discounts, after, LAMBDA),
    )
    yield (
        "GAE",
        returns.gae(rewards, before, after, lambda_=LAMBDA, **shared),
        rlax.truncated_generalized_advantage_estimation(rewards, discounts, LAMBDA, values),
    )
    yield (
        "V-trace",
        returns.vtrace(rewards, before, after, rho=rho, lambda_=LAMBDA, rho_bar=1.5, **shared),
        before + rlax.vtrace(before, after, rewards, discounts, rho, LAMBDA, 1.5),
    )


if __name__ == "__main__":
    differences = {name: np.abs(ours - np.asarray(theirs)).max() for name, ours, theirs in comparisons()}
    for name, difference in differences.items():
        print(f"{name}: largest difference {difference:.1e}")
    if not all(difference < TOLERANCE for difference in differences.values()):
        raise SystemExit(f"A difference is above {TOLERANCE:g}.")
