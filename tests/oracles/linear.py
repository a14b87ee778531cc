"""Slow, literal forms of the linear methods and of the returns.

A transition is (x, reward, next_x, discount, rho), with next_x and discount 0 at a termination. Each learner takes
a list of episodes, each a list of transitions, and returns its weights.
"""

import numpy as np


def transitions(features, rewards, lengths, finished, discounts, rho):
    episodes, start = [], 0
    for length, done in zip(lengths, finished, strict=True):
        last = start + length - 1
        episode = [(features[t], rewards[t], features[t + 1], discounts[t], rho[t]) for t in range(start, last)]
        episodes.append(episode + [(features[last], rewards[last], 0 * features[last], 0.0, rho[last])] * bool(done))
        start += length
    return episodes


def _trace(episode, t, lambda_, terms):
    """Σ_k terms[k]·ρ_k·Π_{k<j≤t} γ_{j−1}λρ_j, written out."""
    return sum(
        terms[k] * episode[k][4] * np.prod([episode[j - 1][3] * lambda_ * episode[j][4] for j in range(k + 1, t + 1)])
        for k in range(t + 1)
    )


def gradient_td(episodes, w, alpha, lambda_, predictor):
    for episode in episodes:
        gradients = []
        for t, (x, reward, next_x, discount, _) in enumerate(episode):
            value, gradient = predictor(w, x)
            gradients.append(gradient)
            error = reward + discount * predictor(w, next_x)[0] - value
            w = w + alpha * error * _trace(episode, t, lambda_, gradients)
    return w


def td(episodes, w, alpha, lambda_):
    return gradient_td(episodes, w, alpha, lambda_, lambda w, x: (w @ x, x))


def logistic(episodes, w, alpha, lambda_):
    def predictor(w, x):
        return 1 / (1 + np.exp(-w @ x)), x * np.exp(-w @ x) / (1 + np.exp(-w @ x)) ** 2

    return gradient_td(episodes, w, alpha, lambda_, predictor)


def emphatic(episodes, w, alpha, lambda_):
    for episode in episodes:
        follow_on, emphasised = 1.0, []
        for t, (x, reward, next_x, discount, rho) in enumerate(episode):
            emphasised.append((lambda_ + (1 - lambda_) * follow_on) * x)
            w = w + alpha * (reward + discount * w @ next_x - w @ x) * _trace(episode, t, lambda_, emphasised)
            follow_on = rho * discount * follow_on + 1
    return w


def gtd(episodes, w, alpha, lambda_, beta, xi):
    h = 0 * w
    for episode in episodes:
        for t, (x, reward, next_x, discount, _) in enumerate(episode):
            z = _trace(episode, t, lambda_, [step[0] for step in episode])
            error = reward + discount * w @ next_x - w @ x
            w = w + alpha * (error * z - discount * (1 - lambda_) * (z @ h) * next_x)
            h = h + beta * (error * z - (h @ x) * x - xi * h)
    return w


def lstd(episodes, w, lambda_, penalty):
    matrix, vector = penalty * np.eye(len(w)), 0 * w
    for episode in episodes:
        for t, (x, reward, next_x, discount, _) in enumerate(episode):
            z = _trace(episode, t, lambda_, [step[0] for step in episode])
            matrix, vector = matrix + np.outer(z, x - discount * next_x), vector + z * reward
    return np.linalg.solve(matrix, vector)


def online_lambda_return(episodes, w, alpha, lambda_):
    """After each step, go through the episode again with λ-returns that reach as far as that step."""
    for episode in episodes:
        first, next_values = w, []
        for horizon in range(len(episode)):
            next_values.append(w @ episode[horizon][2])
            targets, target = [], next_values[horizon]
            for t in range(horizon, -1, -1):
                target = episode[t][1] + episode[t][3] * ((1 - lambda_) * next_values[t] + lambda_ * target)
                targets.insert(0, target)
            w = first
            for (x, *_), target in zip(episode, targets, strict=False):
                w = w + alpha * (target - w @ x) * x
    return w


def swift(episodes, w, alpha, lambda_, theta, eta, epsilon, eta_min=1e-10):
    """As published: one call for each row that is reached, with logarithms of the step sizes."""
    b, v_old, u = np.full(len(w), np.log(alpha)), 0.0, 0.0
    h = h_plus = d = 0 * w
    for episode in filter(None, episodes):
        z = p = y = 0 * w
        arrivals = [(episode[0][0], 0.0, 0.0), *((step[2], step[1], step[3]) for step in episode)]
        for number, (x, reward, discount) in enumerate(arrivals):
            v = w @ x
            error = reward + discount * v - v_old
            g = error * z - u * d
            w = w + g
            b = np.clip(b + theta * np.exp(-b) * (error - u) * p, np.log(eta_min), np.log(eta))
            h_minus, h = h, h_plus + error * y - u * d
            z, p, y = (discount * lambda_ * each for each in (z, p, y))
            if number == len(episode):
                x = 0 * x
            u, tau, overlap = g @ x, np.exp(b) @ x**2, z @ x
            d = eta / max(eta, tau) * np.exp(b) * x
            z, p, y = z + (1 - overlap) * d, p + h_minus * x, y + d * (1 - overlap - y * x)
            h_plus = h - h_minus * x * (z - d) - h * d * x
            if tau > eta:
                b = b + x**2 * np.log(epsilon)
                h, h_plus, y = (np.where(x != 0, 0, each) for each in (h, h_plus, y))
            v_old = v
    return w


def n_step_return(t, n, rewards, next_values, terminated, truncated, discount):
    total = 0.0
    for k in range(n):
        total += discount**k * rewards[t + k]
        if terminated[t + k]:
            return total
        if truncated[t + k] or t + k == len(rewards) - 1 or k == n - 1:
            return total + discount ** (k + 1) * next_values[t + k]
    raise ValueError(n)


def lambda_return(t, rewards, next_values, terminated, truncated, discount, lambda_):
    """The average of the n-step returns."""
    most = len(rewards)
    returns = [n_step_return(t, n, rewards, next_values, terminated, truncated, discount) for n in range(1, most + 1)]
    return sum((1 - lambda_) * lambda_**k * returns[k] for k in range(most - 1)) + lambda_ ** (most - 1) * returns[-1]


def corrections(t, rewards, values, next_values, terminated, truncated, discount, gains, decays):
    """Σ_k (Π decays)·γ^k·gain·δ_{t+k}, to the end of the episode."""
    total = 0.0
    for k in range(t, len(rewards)):
        error = rewards[k] + (0 if terminated[k] else discount * next_values[k]) - values[k]
        total += discount ** (k - t) * np.prod(decays[t:k]) * gains[k] * error
        if terminated[k] or truncated[k]:
            break
    return total
