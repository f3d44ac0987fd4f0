import os
import signal
import time
from functools import partial

import pytest

from neurodx.errors import UserError
from neurodx.execution import pool, progress
from neurodx.execution.workers import Workers
from tests.services import until


def dying(marker):
    """A job that kills its worker, unless it has done so before. With no marker it always does."""

    def job():
        if marker is None or not marker.exists():
            if marker:
                marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return "survived"

    return job


def test_light_jobs_start_no_process():
    pool.stop()
    assert dict(Workers().run([os.getpid] * 5, light=True)) == dict.fromkeys(range(5), os.getpid())


@pytest.mark.slow
def test_this_process_shares_light_jobs_with_workers_that_stay():
    def job():
        time.sleep(0.05)
        return os.getpid()

    def workers():
        found = dict(pool.in_processes(dict.fromkeys(range(8), job), (), 2, with_this_one=True))
        assert sorted(found) == list(range(8))
        return set(found.values())

    first = workers()
    assert len(first - {os.getpid()}) == len(first) - 1 == 1
    assert workers() == first


@pytest.mark.slow
def test_every_worker_gets_what_the_jobs_share_and_not_what_earlier_ones_did():
    def job(shared):
        time.sleep(0.02)
        return shared

    for shared in "first", "second":
        assert dict(Workers(3).run([job] * 20, shared)) == dict.fromkeys(range(20), shared)


@pytest.fixture(params=["local", "cluster"])
def workers(request):
    if request.param == "local":
        return Workers(2)
    return Workers(cluster=request.getfixturevalue("dask_cluster"))


@pytest.mark.slow
def test_the_job_of_a_dead_worker_is_run_again(workers, tmp_path):
    jobs = [partial(abs, -1), dying(tmp_path / "died"), partial(abs, -3)]
    assert sorted(workers.run(jobs)) == [(0, 1), (1, "survived"), (2, 3)]
    assert (tmp_path / "died").exists()


@pytest.mark.slow
def test_a_job_that_always_kills_is_given_up(workers):
    with pytest.raises(UserError, match="memory"):
        list(workers.run([dying(None), dying(None)]))


@pytest.mark.slow
def test_a_jobs_error_reaches_the_caller(workers):
    with pytest.raises(UserError, match="give a whole number"):
        list(workers.run([partial(Workers, 0), os.getpid]))


@pytest.mark.slow
def test_one_workers_losses_reach_the_caller_in_order(workers):
    def job(first):
        for step in range(3):
            progress.report_loss(first + step)

    heard = []
    with progress.listening(heard.append):
        for _ in workers.run([partial(job, 0), partial(job, 10)]):
            until(lambda: len(heard) >= 3, 30)
    assert heard[:3] in ([0, 1, 2], [10, 11, 12])
