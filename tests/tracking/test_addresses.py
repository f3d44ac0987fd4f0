import random
import string
from nturl2path import url2pathname
from pathlib import Path, PureWindowsPath

import pytest
from sqlalchemy import make_url

from neurodx.commands.cli import main
from neurodx.errors import UserError
from neurodx.text.redaction import redacted
from neurodx.tracking import Address, results_folder


@pytest.mark.parametrize("prefix", ["", "sqlite:///"])
@pytest.mark.parametrize("name", ["my runs/a (1).db", "Muñoz 100%25.db", "what?#.db"])
def test_a_path_is_taken_as_typed(prefix, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    address = Address.of(prefix + name)
    assert Path(make_url(address.uri).database) == tmp_path / name
    assert address.artifacts == (tmp_path / name).parent / "mlruns"


def test_mlflow_takes_a_network_drive():
    from mlflow.utils.uri import append_to_uri_path, is_local_uri

    folder = PureWindowsPath(r"\\server\lab\100%25 runs\mlruns")
    location = Address("", folder.with_name("mlflow.db"), folder).artifact_location
    is_local_uri(location)  # This is what refuses file://server/…
    assert PureWindowsPath(url2pathname(append_to_uri_path(location, "id"))) == folder / "id"


def test_a_store_outlives_the_copy_that_dvc_runs_in(tmp_path, monkeypatch):
    (copy := tmp_path / ".dvc/tmp/exps/standalone/tmp1").mkdir(parents=True)
    monkeypatch.chdir(copy)
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    assert Address.of("sqlite:///mlflow.db").file == tmp_path / "mlflow.db"
    assert Address.of("postgresql://lab/db").artifacts == tmp_path / "mlruns"


def test_a_folder_holds_the_store(tmp_path):
    assert Address.of(str(tmp_path)).file == tmp_path / "mlflow.db"


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "localhost:5000",
        "file:./mlruns",
        "htp://lab",
        "sqlite://a.db",
        "http:/lab",
        "me:pw@lab:5000",
    ],
)
def test_a_mistyped_address_does_not_become_a_file(typed):
    with pytest.raises(UserError, match="is no MLflow store") as refusal:
        Address.of(typed)
    assert "pw" not in str(refusal.value)


def test_a_servers_login_goes_by_the_environment():
    address = Address.of("https://ana:p%2Fw@d@lab:5000/")
    assert address.uri == "https://lab:5000"
    assert address.environment["MLFLOW_TRACKING_PASSWORD"] == "p/w@d"
    assert repr(address) == "https://ana:***@lab:5000/"


@pytest.mark.parametrize("typed", ["p@ss/w:d", "p%40ss%2Fw%3Ad"])
def test_a_databases_password_may_be_typed_or_escaped(typed):
    url = make_url(Address.of(f"postgresql://me:{typed}@lab/db").uri)
    assert (url.password, url.host) == ("p@ss/w:d", "lab")


def test_any_password_is_hidden():
    draw = random.Random(0)
    for _ in range(500):
        password = "".join(draw.choices(string.ascii_letters + string.punctuation + " ", k=12))
        config = {"a": [f"postgresql://me:{password}@lab:5432/db"]}
        assert redacted(config) == {"a": ["postgresql://me:***@lab:5432/db"]}


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("postgresql://lab/db?password=x1&a=b", "postgresql://lab/db?password=***&a=b"),
        ("http://lab:5000 is down; ask me@lab", "http://lab:5000 is down; ask me@lab"),
        ("model@baselines.svm: C:/a@b", "model@baselines.svm: C:/a@b"),
    ],
)
def test_only_passwords_are_hidden(text, shown):
    assert redacted(text) == shown


@pytest.mark.parametrize("key", ["tracking.uri", "traking.uri", "seed"])
def test_the_console_shows_no_password(key, capsys):
    with pytest.raises(SystemExit):
        main(["train", f"{key}=http://me:hunter2@127.0.0.1:1", "--cfg"])
        main(["train", "http://me:hunter2@127.0.0.1:1"])
    printed = "".join(capsys.readouterr())
    assert "neurodx: " in printed
    assert "hunter2" not in printed


def test_looking_for_a_run_creates_no_store(tmp_path):
    with pytest.raises(UserError, match="there is no store"):
        results_folder("runs:/" + "a" * 32, str(tmp_path / "none.db"))
    assert not any(tmp_path.iterdir())
