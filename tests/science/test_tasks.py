import threading

import pytest
from threadpoolctl import threadpool_info

from redstart.algorithms.errors import InputError
from redstart.algorithms.runtime.monitor import checkpoint
from redstart.algorithms.runtime.outputs import Outputs
from redstart.algorithms.runtime.tasks import run_tasks, serial_blas, workers


def test_results_come_in_order_and_inner_tasks_stay_on_their_thread():
    def task(number):
        return number, set(run_tasks(lambda _: threading.get_ident(), range(5))) == {threading.get_ident()}

    with workers(3):
        assert list(run_tasks(task, range(40))) == [(number, True) for number in range(40)]


def test_a_failure_stops_the_other_tasks():
    def task(number):
        while number:
            checkpoint()
        raise InputError("first")

    with workers(2), pytest.raises(InputError, match="first"):
        list(run_tasks(task, range(9)))


def test_blas_stays_serial_until_the_last_user_leaves():
    with serial_blas():
        pass
    assert {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"} == {1}


def test_outputs_appear_together_or_not_at_all(tmp_path):
    old, stale = tmp_path / "map.tif", tmp_path / "map.tif.aux.xml"
    old.write_text("old")
    stale.write_text("old statistics")
    with pytest.raises(ZeroDivisionError), Outputs() as outputs:
        outputs.stage(old).write_text("new")
        outputs.stage(tmp_path / "deep" / "report").write_text(str(1 / 0))
    assert old.read_text() == "old" and set(tmp_path.iterdir()) == {old, stale}
    with Outputs() as outputs:
        outputs.stage(old).write_text("new")
        outputs.stage(tmp_path / "deep" / "report").write_text("report")
    assert old.read_text() == "new" and set(tmp_path.rglob("*")) == {
        old,
        tmp_path / "deep",
        tmp_path / "deep" / "report",
    }
