"""The options that several commands share. A parameter's name is the API's."""

from typing import Annotated, Any, Literal

from typer import Argument, Context, Option


def _option(metavar: str, panel: str | None, meaning: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=meaning, rich_help_panel=panel, show_default=False)


def given(context: Context, *own: str) -> dict[str, Any]:
    """The parameters that were typed, but for those that only the command itself uses."""
    typed = context.params.items()
    return {k: v for k, v in typed if v not in (None, (), []) and k not in ("style", *own)}


Text = str | None
Texts = list[str] | None
Number = int | None

Experiment = Annotated[
    Text, Argument(help="A built-in experiment or a TOML file. Options override it.")
]
Dataset = Annotated[
    Text, _option("NAME|PATH", "Cells", "A built-in dataset, or your files. Default: pa-awgn.")
]
Method = Annotated[
    Texts,
    _option(
        "NAME,…", "Cells", "From `bench list`, FILE.py:Class, or all. Default: auto and six others."
    ),
]
Backbone = Annotated[
    Texts, _option("NAME,…", "Cells", "The network. Default: chosen by the data and the budget.")
]
Labels = Annotated[
    Texts, _option("N|all,…", "Cells", "Labelled captures a device. Default: up to 10.")
]
Unlabeled = Annotated[
    Texts, _option("N|all,…", "Cells", "Unlabelled ones. Default: the rest, or 100 on pa-awgn.")
]
Counts = Annotated[Texts, _option("M+N,…", "Cells", "Pairs of those two, such as 10+100,50+1000.")]
Budget = Annotated[
    Text, _option("NAME|N", "Cells", "smoke, quick (default), standard, paper, or N windows.")
]
Settings = Annotated[Texts, _option("KEY=VALUE", "Cells", "Any setting of `bench list`.", "--set")]

Seeds = Annotated[Number, _option("K", "Scoring", "Seeds 0 to K-1. Default: 3.")]
FirstSeed = Annotated[Number, _option("N", "Scoring", "Start the seeds at N, not at 0.")]
SplitBy = Annotated[
    Text, _option("COLUMN", "Scoring", "Test on values of it that training never saw.")
]
TestOn = Annotated[Texts, _option("COLUMN=V,…", "Scoring", "The same, with those values named.")]
Where = Annotated[Texts, _option("COLUMN=V,…", "Scoring", "Use only these captures.")]
Score = Annotated[
    Text, _option("SIDE", "Scoring", "test (default), or validation while you develop.")
]
Unknown = Annotated[
    Number, _option("K", "Scoring", "Hold K devices out as strangers, and score their rejection.")
]

Trials = Annotated[
    Text,
    _option(
        "N|all", "Tuning", "Candidates a cell. Default: 1 for run; 16, or the grid, for sweep."
    ),
]
Sampler = Annotated[Text, _option("NAME", "Tuning", "tpe (default), random or grid.")]
TuningSeeds = Annotated[Number, _option("K", "Tuning", "Seeds that judge a candidate. Default: 3.")]
Prune = Annotated[
    bool | None,
    Option(
        "--prune/--no-prune",
        help="Stop poor candidates early. Default: yes.",
        rich_help_panel="Tuning",
        show_default=False,
    ),
]

Device = Annotated[Text, _option("NAME", None, "cpu, cuda, cuda:N or mps. Default: CUDA, if any.")]
Workers = Annotated[
    Number, _option("N", None, "Trials at once. Default: one a core, or several a GPU.")
]
Cluster = Annotated[
    Text, _option("ADDRESS", None, "Train on the workers of this Dask scheduler, not here.")
]
Store = Annotated[
    Text, _option("DIR", None, "Where everything is kept. Default: BENCH_STORE, or bench-runs.")
]
Format = Annotated[
    Literal["table", "json", "csv", "markdown", "latex"],
    Option("--format", metavar="NAME", help="table, json, csv, markdown or latex."),
]
