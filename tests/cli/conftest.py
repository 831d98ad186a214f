import pytest

from fewlabels.cli import main


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FEWLABELS_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def status_of():
    def status_of(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(list(map(str, arguments)))
        return stopped.value.code

    return status_of


@pytest.fixture
def run(capsys, status_of):
    """Run a command that must end with `status`, and give its output or its one-line error."""

    def run(*arguments, status=0):
        found = status_of(*arguments)
        out, error = capsys.readouterr()
        assert found == status, error
        assert len(error.splitlines()) == (status != 0)
        return error or out

    return run
