import pytest
from logs.loaded import all_rows

from foretell.reading.tables import blocks
from foretell.reading.tables.columns import Column, Kind
from foretell.reading.tables.source import open_tables


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file, and give its path."""

    def save(content, name="log.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def events():
    """The episode, state and reward of each row of a source."""

    def read(source, where=None, **dialect):
        kinds = {"episode": Kind.ID, "state": Kind.LABEL, "reward": Kind.NUMBER}
        rows = all_rows(
            open_tables(source, **dialect), {name: Column(name, kind) for name, kind in kinds.items()}, where
        )
        codes, labels = rows.labels("state")
        return list(zip(rows.frame["episode"], labels.gather(codes), rows.frame["reward"], strict=True))

    return read


@pytest.fixture(params=["one block", "many blocks"])
def any_blocks(request, monkeypatch):
    """Blocks after the first take a faster path, which small files would otherwise never meet."""
    if request.param == "many blocks":
        monkeypatch.setattr(blocks, "FIRST_BLOCK_BYTES", 60)
        monkeypatch.setattr(blocks, "BLOCK_BYTES", 8)
