import pytest

from fewlabels.files.options import Layout, Roles
from fewlabels.files.tables import read_for_training


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes under a file name, and give the path."""

    def save(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(saved):
    """Read text as a training file; keywords are the roles of its columns."""

    def read(content, name="data.csv", layout=None, **roles):
        return read_for_training(saved(content, name), Roles(**roles), layout or Layout())

    return read
