"""Check foretell against the authors' SwiftTD and against rlax, on simulated data. Both peers compute in float32."""

from collections.abc import Iterator

import numpy as np
import rlax
import swifttd
from scipy import sparse

import foretell as ft

TOLERANCE = 1e-4
DISCOUNT, LAMBDA = 0.9, 0.8


def swift(features: np.ndarray, eta: float, layout) -> np.ndarray:
    """The prediction on reaching each row: ours, and those of the authors' dense and sparse classes."""
    rewards = np.random.default_rng(1).standard_normal(len(features)) * 0.3 + np.roll(features[:, 0], 1)
    width, alpha, epsilon, theta, eta_min = features.shape[1], 0.012, 0.999, 0.001, 1e-10
    options = {"alpha": alpha, "eta": eta, "epsilon": epsilon, "theta": theta, "eta_min": eta_min}
    ours = ft.linear_learner("swift", width, lambda_=LAMBDA, discount=DISCOUNT, **options)
    arguments = width, LAMBDA, alpha, DISCOUNT, 0.0, eta, epsilon, theta, eta_min
    dense, listed = swifttd.SwiftTDNonSparse(*arguments), swifttd.SwiftTD(*arguments)
    predictions = []
    for t, (x, reward) in enumerate(zip(features, rewards, strict=True)):
        active = [(i, x[i]) for i in np.flatnonzero(x)]
        predictions.append((ours.predict(x), dense.step(x.tolist(), reward), listed.step(active, reward)))
        if t:
            ours.step(layout(features[t - 1]), reward, layout(x))
    return np.transpose(predictions)


def zeros_and_ones() -> np.ndarray:
    return 1.0 * (np.random.default_rng(2).random((2000, 100)) < 0.1)


def comparisons() -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    random = np.random.default_rng(0)
    yield "swift, dense, often at its bound", *swift(random.standard_normal((2000, 10)), 0.1, np.asarray)[:2]
    yield "swift, sparse, within its bound", *swift(zeros_and_ones(), 1.0, sparse.csr_array)[:2]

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
    # At the bound, the authors' dense class clears the meta-traces of features that are 0, and their sparse class
    # clears the others earlier in the step. No one answer matches both, so this case is shown and not checked.
    ours, dense, listed = swift(zeros_and_ones(), 0.1, sparse.csr_array)
    print(
        f"swift, sparse, often at its bound: {np.abs(ours - dense).max():.1e} and {np.abs(ours - listed).max():.1e} "
        f"from the authors' two classes, which are {np.abs(dense - listed).max():.1e} apart"
    )
    if not all(difference < TOLERANCE for difference in differences.values()):
        raise SystemExit(f"A difference is above {TOLERANCE:g}.")
