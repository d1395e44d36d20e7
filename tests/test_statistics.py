import numpy as np
import pytest
from helpers import written
from scipy import stats
from sklearn import metrics
from test_reports import cells

from rffbench.reports.confusion import macro_f1, recalls
from rffbench.reports.differences import with_differences
from rffbench.reports.significance import holm

# Student's sleep data (1908): t = 4.0621 on 9 degrees, p = 0.002833, interval 0.7001 to 2.4599.
FIRST = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
SECOND = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]


def second_against_first(**facts):
    board = with_differences(cells(("a", 1, FIRST), ("b", 1, SECOND), **facts), "a")
    return board, board.filter(method="b").row(0, named=True)


def test_the_paired_test_gives_students_figures():
    board, cell = second_against_first()
    figures = [cell[key] for key in ("difference", "difference_low", "difference_high", "p_value")]
    assert figures == pytest.approx([1.58, 0.7001, 2.4599, 0.002833], rel=1e-3)
    assert "| b | 1 + rest | **1.6** | 0.7 to 2.5 | 0.003 | 0.003 | 10 |" in written(
        board, "markdown"
    )


def test_resplit_captures_get_nadeau_and_bengios_correction():
    board, cell = second_against_first(overlap=1 / 3)
    error = np.sqrt((1 / 10 + 1 / 3) * np.var(np.subtract(SECOND, FIRST), ddof=1))
    assert cell["p_value"] == pytest.approx(2 * stats.t.sf(1.58 / error, 9))
    assert cell["difference_high"] == pytest.approx(1.58 + 2.262 * error, rel=1e-3)
    assert board["best"].all()
    assert "corrected resampled t-test" in written(board)


def test_holm_on_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@pytest.mark.parametrize(("seeds", "bold"), [(4, ["top"]), (5, ["top", "near", "twin"])])
def test_bold_is_tested_from_five_seeds(seeds, bold):
    top = np.array([50, 60, 70, 80, 90.0])
    lines = {"top": top + 0.01 * (seeds < 5), "near": top - [3, -1, 2, -2, 1], "twin": top}
    lines["steadily worse"] = top - [1, 1.1, 0.9, 1, 1.2]
    board = cells(*((name, 1, list(each[:seeds])) for name, each in lines.items()))
    assert board.filter("best")["method"].to_list() == bold


def test_equal_methods_are_seldom_told_apart():
    rng = np.random.default_rng(0)
    entries = [(m, n, list(rng.normal(70, 3, 6))) for n in range(1, 201) for m in "ab"]
    assert 2 <= (~cells(*entries)["best"]).sum() <= 20  # 5% of 200 columns


@pytest.mark.parametrize("seed", range(5))
def test_recalls_and_macro_f1_are_scikit_learns(seed):
    truth, guesses = np.random.default_rng(seed).integers([[4], [5]], size=(2, 200))
    matrix = metrics.confusion_matrix(truth, guesses)[:4]  # the fifth column is no device
    options = {"y_true": truth, "y_pred": guesses, "labels": range(4)}
    assert macro_f1(matrix) == pytest.approx(100 * metrics.f1_score(average="macro", **options))
    assert recalls(matrix) == pytest.approx(100 * metrics.recall_score(average=None, **options))
