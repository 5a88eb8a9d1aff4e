"""Several runs side by side in one result, with their pairs told apart."""

from collections import Counter
from collections.abc import Mapping, Sequence

from simstudy.outcomes import Outcomes
from simstudy.rates.record import Names, Record
from simstudy.result import Result


def together(results: Sequence[Result]) -> Result:
    """Opened folders as one result. If there are several, their runs are labelled by folder."""
    if len(results) == 1:
        return results[0]
    runs = {}
    for result in results:
        for label, outcomes in result.runs.items():
            folder = str(result.folder)
            runs[f"{folder}: {label}" if len(result.runs) > 1 else folder] = outcomes
    return Result(
        fits=[fit for result in results for fit in result.fits],
        folder=results[0].folder,
        unfinished=any(result.unfinished for result in results),
        runs=told_apart(runs),
    )


def told_apart(runs: dict[str, Outcomes]) -> dict[str, Outcomes]:
    """Several runs, with their pairs renamed as far as is needed to tell them apart.

    In a sweep the keys of the estimator go to its name and all others to the model's. Otherwise an estimator that
    occurs in several runs gets their labels.
    """
    if not _clash(runs):
        return runs
    swept = {}
    labelled = {}
    for label, outcomes in runs.items():
        swept[label] = outcomes.renamed({record.names: _with_swept_keys(record) for record in outcomes.records})
        labelled[label] = outcomes.renamed({names: _with_label(names, label) for names in outcomes.names})
    return labelled if _clash(swept) else swept


def _clash(runs: Mapping[str, Outcomes]) -> bool:
    counts = Counter(names for outcomes in runs.values() for names in outcomes.names)
    return any(count > 1 for count in counts.values())


def _with_label(names: Names, label: str) -> Names:
    return Names(names.model, _joined(names.estimator, label))


def _with_swept_keys(record: Record) -> Names:
    model, estimator = record.names
    for key, value in (record.swept or {}).items():
        if value is None or key in Names._fields:
            continue
        if key.startswith(("estimator", "bandwidth")):
            estimator = _joined(estimator, f"{key}={value}")
        else:
            model = _joined(model, f"{key}={value}")
    return Names(model, estimator)


def _joined(name: str, addition: str) -> str:
    return f"{name}, {addition}" if name else addition
