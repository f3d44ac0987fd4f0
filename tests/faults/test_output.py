import os
from pathlib import Path

import psutil
import pytest

from neurodx.errors import UserError
from neurodx.execution.output import chosen, claimed
from neurodx.persistence.checkpoints import Checkpoints


def stop_after_a_fold(folder, identity):
    with pytest.raises(KeyboardInterrupt), claimed(folder, identity) as out:
        Checkpoints.of(out)["first"] = {"rows": 3}
        raise KeyboardInterrupt


def test_a_finished_folder_is_never_overwritten(tmp_path):
    with claimed(tmp_path, {}) as out, out.publishing(last="a") as draft:
        (draft / "a").write_text("first")
    with pytest.raises(UserError, match="already holds files"), claimed(tmp_path, {}):
        pass
    assert [each.name for each in tmp_path.iterdir()] == ["a"]


def test_only_the_same_work_carries_on(tmp_path):
    stop_after_a_fold(tmp_path, {"seed": 0})
    with pytest.raises(UserError, match="differs in: seed"), claimed(tmp_path, {"seed": 1}):
        pass
    with claimed(tmp_path, {"seed": 0}) as out:
        assert Checkpoints.of(out)["first"] == {"rows": 3}


def test_a_folder_serves_one_run_at_a_time(tmp_path):
    with claimed(tmp_path, {}), pytest.raises(UserError, match="in use"), claimed(tmp_path, {}):
        pass


def test_a_run_that_finished_nothing_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="early"), claimed(chosen(None, "x"), {}):
        raise ValueError("early")
    assert not any((tmp_path / "outputs").iterdir())


def test_a_failure_while_writing_publishes_nothing(tmp_path):
    stop_after_a_fold(tmp_path, {})
    with pytest.raises(OSError), claimed(tmp_path, {}) as out, out.publishing("a") as draft:
        (draft / "a").touch()
        raise OSError
    assert [each.name for each in tmp_path.iterdir()] == [".unfinished"]


def test_a_folder_that_cannot_be_written_is_refused(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "locked").mkdir(mode=0o500)
    for parent in ["file", *["locked"] * bool(os.geteuid())]:
        with (
            pytest.raises(UserError, match="cannot be written"),
            claimed(tmp_path / parent / "a", {}),
        ):
            pytest.fail("the work began")


def test_a_run_takes_up_no_checkpoint_of_another(tmp_path):
    stop_after_a_fold(tmp_path / "a", {"data": "real"})
    with claimed(tmp_path / "b", {"data": "noise"}) as out:
        (tmp_path / "a/.unfinished/folds").rename(out.work / "folds")
        assert "first" not in Checkpoints.of(out)


def test_a_run_whose_folder_was_moved_leaves_its_successor_alone(tmp_path):
    folder = tmp_path / "out"
    with pytest.raises(UserError, match="moved or deleted"), claimed(folder, {"data": 1}) as first:
        checkpoints = Checkpoints.of(first)
        folder.rename(tmp_path / "moved")
        stop_after_a_fold(folder, {"data": 2})
        checkpoints["second"] = 1
    with claimed(folder, {"data": 2}) as out:
        assert len(list(out.work.glob("folds/*"))) == 1


def test_no_file_is_removed_while_it_is_open(tmp_path, monkeypatch):
    """Windows would refuse that, and leave `.unfinished` behind."""
    unlink = os.unlink

    def as_on_windows(path, **options):
        if Path(path).name in [Path(f.path).name for f in psutil.Process().open_files()]:
            raise PermissionError(path)
        unlink(path, **options)

    monkeypatch.setattr(os, "unlink", as_on_windows)
    with claimed(tmp_path, {}) as out, out.publishing(last="a") as draft:
        (draft / "a").touch()
    assert [each.name for each in tmp_path.iterdir()] == ["a"]
