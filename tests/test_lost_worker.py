"""Work survives the death of the Dask worker that holds its only copy of the data."""

import os
from concurrent.futures import CancelledError

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster

from kernelproofs import cluster
from kernelproofs_solvers import resubmit


def test_a_worker_dies_with_the_data(tmp_path):
    def work(job, data):
        if job == 2 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return data[job]

    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": quiet, "memory_limit": None}
    local = LocalCluster(n_workers=1, threads_per_worker=2, processes=True, **options)
    with local, Client(local), joblib.parallel_config(backend="dask"):
        assert list(cluster.answers(work, range(12), np.arange(1000) ** 2)) == [k * k for k in range(12)]
    assert (tmp_path / "died").exists()


def test_answers_that_came_are_not_asked_for_again():
    calls = []

    def work(job):
        calls.append(job)
        if calls.count(job) == 1:
            raise CancelledError
        return job

    jobs = [(job,) for job in range(10)]
    assert list(resubmit.answers(work, lambda: jobs, return_as="generator")) == list(range(10))
    assert calls == sorted([*range(10)] * 2)


def test_work_that_is_always_lost_ends_with_the_error():
    calls = []

    def work():
        calls.append(1)
        raise CancelledError

    with pytest.raises(CancelledError):
        list(resubmit.answers(work, lambda: [()], return_as="generator"))
    assert len(calls) == resubmit.ATTEMPTS
