"""Tune each cell on validation, then score its winner and its defaults on fresh seeds."""

import json
from collections import Counter
from dataclasses import replace

from rffbench.bench.planning.entry import Entry
from rffbench.bench.planning.search import tuning_seeds
from rffbench.bench.results import Facts, trial_row
from rffbench.bench.running.cells import reporting_trials
from rffbench.bench.running.trainings import Trainings
from rffbench.sweeps.search import Candidate, Tuner, tune

_SAMPLERS = {"tpe": "by TPE", "random": "at random", "grid": "from a grid"}


class Sweep:
    """`request` is the command's experiment and options, kept so that a report can repeat it."""

    def __init__(self, entries: list[Entry], trainings: Trainings, request: Facts) -> None:
        self._entries, self._trainings, self._request = entries, trainings, request
        self._tuners = {e.study: Tuner(e.search) for e in entries if e.search and e.trials}
        self._tuned = {self._tuners[e.study]: e for e in entries if e.study in self._tuners}
        self._scoring = 2 * sum(len(entry.seeds) for entry in self._tuned.values())
        search = next(entry.search for entry in entries if entry.search)
        self._trials = search.trials or 0  # the whole grid
        drawn = f"{search.trials} candidates, drawn {_SAMPLERS[search.sampler]}"
        self._selection = (
            f"the best on validation of {drawn if search.trials else 'the whole grid'}, "
            f"tried on {search.seeds} other seeds; its final model"
        )

    def run(self) -> list[Facts]:
        """A row for each of the winners' trials, and one for each skipped cell."""
        trainings = self._trainings
        trainings.describe(self._entries)
        if most := self._trials_left():
            trainings.say(
                f"Tuning takes at most {most} trials, {trainings.place(most)}. "
                f"Those in {trainings.folder.place} are not trained again."
            )
        for entry in self._tuned.values():
            trainings.runs.begin_sweep(entry)
        tune(list(self._tuned), self._evaluate, self._record_candidates)

        finalists = {tuner: self._finalists(tuner) for tuner in self._tuned}
        trainings.train([entry for pair in finalists.values() for entry in pair])
        outcomes = {tuner: self._record_sweep(tuner, *pair) for tuner, pair in finalists.items()}
        rows = []
        for entry in self._entries:
            facts = entry.facts | {"selection": self._selection, "trials": self._trials}
            if not (tuner := self._tuners.get(entry.study)):
                rows.append(facts)
                continue
            defaults, winner = map(trainings.stored, finalists[tuner])
            rows += [trial_row(facts | outcomes[tuner], winner[s], defaults) for s in entry.seeds]
        return rows

    def _trials_left(self) -> int:
        return sum(tuner.trials_left for tuner in self._tuned) + self._scoring

    def _entry(self, tuner: Tuner, candidate: Candidate) -> Entry:
        return self._tuned[tuner].as_candidate(candidate.number, candidate.settings)

    def _evaluate(self, batch: list[tuple[Tuner, Candidate]], nth: int) -> list[float | None]:
        seeds = tuning_seeds(nth + 1)[nth:]
        entries = [self._entry(tuner, candidate) for tuner, candidate in batch]
        entries = [
            replace(e, seeds=seeds, facts=e.facts | {"score": "validation"}) for e in entries
        ]
        self._trainings.train(entries, later=self._trials_left() - len(batch))
        accuracies = []
        for (_, candidate), entry in zip(batch, entries, strict=True):
            runs = candidate.links.setdefault("mlflow_runs", [])
            trial = self._trainings.stored(entry).get(seeds[0])
            runs += [trial.run_id] if trial else []
            if cause := trial.tags.get("cause") if trial else entry.facts["skipped"]:
                candidate.links[
                    "crashed" if trial and trial.outcome == "crashed" else "refused"
                ] = cause
            accuracies.append(trial.metrics.get("validation_accuracy") if trial else None)
        return accuracies

    def _record_candidates(self) -> None:
        for tuner, entry in self._tuned.items():
            for candidate in tuner.candidates:
                if "mlflow_run" not in candidate.links:
                    run = self._trainings.runs.conclude(self._entry(tuner, candidate), candidate)
                    candidate.links["mlflow_run"] = run
            self._trainings.studies.record_candidates(entry.study, tuner.stored_form())

    def _finalists(self, tuner: Tuner) -> tuple[Entry, Entry]:
        """The defaults and the winner. With a split like any other, the first is a plain cell."""
        entry = self._tuned[tuner]
        plain = entry.cell.rule.test_seed is None
        defaults = replace(entry, search=None) if plain else self._entry(tuner, tuner.candidates[0])
        return defaults, self._entry(tuner, tuner.winner) if tuner.winner.number else defaults

    def _record_sweep(self, tuner: Tuner, defaults: Entry, winner: Entry) -> Facts:
        trainings, entry = self._trainings, self._tuned[tuner]
        for finalist in (defaults, winner):
            trainings.runs.summarize(finalist, reporting_trials(finalist, trainings).values())
        states = Counter(candidate.state for candidate in tuner.candidates)
        crashed = {c.number for c in tuner.candidates if "crashed" in c.links}
        if any(trainings.stored(defaults)[seed].outcome == "crashed" for seed in entry.seeds):
            crashed.add(0)
        won = tuner.winner.settings.items()
        outcome = {
            "selection": self._selection,
            "trials": self._trials,
            "study": entry.study,
            "candidates": len(tuner.candidates),
            "pruned": states["pruned"],
            "failed_candidates": states["failed"],
            "crashed_candidates": len(crashed),
            "validation_labels": entry.facts["validation_labels"],
            "winner": json.dumps({k: v for k, v in won if v != tuner.search.defaults[k]}),
            "settings": winner.facts["settings"],
        }
        sweep = {
            "facts": outcome,
            "winner_cell": winner.cell.key,
            "sampler": tuner.search.sampler,
            "request": self._request,
            "space": {key: each.model_dump() for key, each in tuner.search.space.items()},
            "candidates": [
                {"settings": each.settings, "value": each.value, "state": each.state}
                for each in tuner.candidates
            ],
            "importances": tuner.importances(),
        }
        trainings.runs.record_sweep(entry, self._trials, sweep)
        return outcome
