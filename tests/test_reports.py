import csv
import io
import json

import polars as pl
import pytest
from helpers import written
from markdown_it import MarkdownIt

from rffbench.reports.leaderboard import TRIAL_SCHEMA, leaderboard

FACTS = {
    **{
        "dataset": "lab",
        "budget": "quick",
        "score": "test",
        "split": "by capture",
        "notes": "",
        "caveats": "",
    },
    **{"selection": "final model", "window": "64", "devices": 4, "scored_captures": 8},
    **{"silence": 0.0, "backbone": "net", "settings": "{}", "fixed": "{}", "outcome": "finished"},
}


def cells(*entries, **facts):
    rows = [
        FACTS | facts | {"method": method, "labels": labels, "seed": seed, "accuracy": accuracy}
        for method, labels, accuracies in entries
        for seed, accuracy in enumerate(accuracies)
    ]
    return leaderboard(pl.DataFrame(rows, schema=TRIAL_SCHEMA))


TWO_BY_TWO = [("a", 1, [10, 20, 30]), ("a", None, [50]), ("b", 1, [40, 40]), ("b", None, [60])]


def test_methods_go_down_best_first_and_label_counts_across():
    # t(0.975, 2) = 4.303, from a printed table: 4.303 × 10 / √3 = 24.8.
    assert written(cells(*TWO_BY_TWO), "markdown").splitlines()[2:6] == [
        "| method | 1 + rest | all + rest |",
        "| --- | ---: | ---: |",
        "| b | **40.0 ± 0.0 (2)** | **60.0 (1)** |",
        "| a | 20.0 ± 24.8 (3) | 50.0 (1) |",
    ]


def test_json_and_csv_hold_the_same_cells():
    records = json.loads(written(cells(*TWO_BY_TWO), "json"))
    rows = list(csv.DictReader(io.StringIO(written(cells(*TWO_BY_TWO), "csv"))))
    assert [(r["labels"], r["per_seed"], r["std"]) for r in records[:2]] == [
        (1, [10, 20, 30], 10),
        ("all", [50], None),
    ]
    assert [json.loads(row["per_seed"]) for row in rows] == [r["per_seed"] for r in records]


@pytest.mark.parametrize(
    ("name", "latex"),
    [
        ("<script>", r"\textless{}script\textgreater{}"),
        ("50%_a&b|c", r"50\%\_a\&b\textbar{}c"),
        ("[red]*x*:smile:", "{[}red{]}{*}x{*}:smile:"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
    ],
)
def test_names_stay_text(name, latex):
    board = cells((name, 1, [50]), dataset=name)
    assert written(board).count(name) == 2
    assert written(board, "latex").count(latex) == 2
    tokens = MarkdownIt("commonmark").enable("table").parse(written(board, "markdown"))
    texts = [c.content for token in tokens for c in token.children or () if c.type == "text"]
    assert sum(name in text for text in texts) == 2


def test_formulas_and_terminal_codes_are_disarmed():
    board = cells(("=1+1", 1, [50]), dataset="\x1b[2Jlab")
    assert next(csv.DictReader(io.StringIO(written(board, "csv"))))["method"] == "'=1+1"
    for style in ("table", "json", "csv", "markdown", "latex"):
        assert "\x1b" not in written(board, style)
