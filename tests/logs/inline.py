"""Small logs written inline, and episodes as plain lists."""

import io

import foretell as ft


def csv(text):
    """An open CSV file, from rows that are separated by spaces or line ends."""
    return io.BytesIO(("\n".join(text.split()).replace("~", " ") + "\n").encode())


def listed(log):
    """(states, rewards, finished) for each episode."""
    states = [log.labels.keys[index] for index in log.states]
    spans = zip(log.offsets[:-1], log.offsets[1:], log.finished, strict=True)
    return [(states[start:stop], log.rewards[start:stop].tolist(), bool(done)) for start, stop, done in spans]


def read(*texts, **options):
    """The episodes of some inline CSV files, as lists."""
    return listed(ft.read([csv(text) for text in texts], **options))
