import json
from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL, command, tone
from test_report_command import PLUG_IN

from rffbench import bench


def test_a_trial_trains_again_to_the_same_result_from_its_record_alone(store):
    settings = SMALL | {"proposal.tau": 0.1}
    cells = bench.run(method="proposal", budget=600, seeds=1, settings=settings, store=store)
    done = command("verify", cells["run_ids"][0][0][:8], "--store", store, "--format", "json")
    verdict = json.loads(done.stdout)
    assert (done.returncode, verdict["identical"]) == (0, True)
    assert not any(verdict["differences"].values())
    assert command("verify", "abcdef0", "--store", store).returncode == 2


def test_it_names_the_code_and_the_data_that_differ_and_runs_no_plug_in_unasked(store, folder):
    Path("mine.py").write_text(PLUG_IN.format(0))
    (run,) = bench.run(dataset=folder, method="mine.py:Mine", seeds=1, store=store)["run_ids"][0]
    with pytest.raises(bench.InputError, match=r"--plugin FILE\.py:Mine"):
        bench.verify(run, store=store)

    options = {"store": store, "plugins": "mine.py:Mine"}
    moved = folder.rename("moved")
    with pytest.raises(bench.InputError, match="give --dataset PATH"):
        bench.verify(run, **options)
    Path("mine.py").write_text(PLUG_IN.format(0) + "# a remark")
    verdict = bench.verify(run, dataset=moved, **options)
    assert (verdict.identical, verdict.differences["code"]) == (
        True,
        [str(Path("mine.py").resolve())],
    )

    for number, path in enumerate(moved.glob("radio0/*")):
        tone(np.random.default_rng(number), 1, 2048).tofile(path)
    verdict = bench.verify(run, dataset=moved, **options)
    assert not verdict.identical
    assert "data: the content of" in str(verdict)
    assert "result: test_accuracy: 100.0, now" in str(verdict)
