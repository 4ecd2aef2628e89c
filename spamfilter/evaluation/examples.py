"""Labelled mail, in the order to replay it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from spamfilter import mailboxes
from spamfilter.bayes.params import HAM, LABELS, SPAM
from spamfilter.errors import DataError
from spamfilter.mail.arrival import arrival_time
from spamfilter.mail.raw import RawMessage
from spamfilter.mailboxes import Folder, Source
from spamfilter.mailboxes.analysis import analyse_all
from spamfilter.training.jobs import interleave

_SLIGHT_OVERLAP = 0.1


class Example(NamedTuple):
    source: Source
    label: int


def from_indexes(paths: Sequence[str]) -> list[Example] | None:
    """What TREC indexes list, in their order. None unless every path is an index."""
    examples = []
    for path in paths:
        listed = mailboxes.read_index(path) if os.access(path, os.R_OK) else None
        if listed is None:
            return None
        examples += [Example(source, LABELS.index(label)) for source, label in listed]
    return examples or None


def from_folders(
    folders: Sequence[Folder], workers: int, problems: list[str], notes: list[str]
) -> list[Example]:
    """The mail of spam and ham folders, by arrival. A copy in both kinds is spam."""
    # The sort is stable, so mail with one and the same date stays mixed.
    filed = interleave(
        [Example(source, LABELS.index(folder.label)) for source in folder.sources]
        for folder in folders
        if folder.label in LABELS
    )
    readings = analyse_all(_date, [example.source for example in filed], workers, problems)
    dated = [
        (reading[0] or example.source.time(), reading[1], example)
        for example, reading in zip(filed, readings, strict=True)
        if reading
    ]
    dated.sort(key=lambda entry: entry[0])
    spam = {identity for _, identity, example in dated if example.label == SPAM}
    examples = []
    times: tuple[list[float], list[float]] = ([], [])
    for seconds, identity, example in dated:
        label = SPAM if identity in spam else HAM
        examples.append(Example(example.source, label))
        times[label].append(seconds)
    if all(times) and min(_share_during(*times), _share_during(*times[::-1])) < _SLIGHT_OVERLAP:
        notes.append(
            "The ham and the spam barely overlap in time, so these figures may mislead."
            " Mail of both kinds from the same weeks gives truer ones."
        )
    return examples


def hold_out(examples: Sequence[Example], share: float) -> tuple[list[Example], list[Example]]:
    """The mail to train on, and the last `share` of it to test on."""
    boundary = len(examples) - round(len(examples) * share)
    training, held_out = list(examples[:boundary]), list(examples[boundary:])
    advice = "try another --holdout, or none"
    require_both_classes([one.label for one in training], "the mail to train on", advice)
    require_both_classes([one.label for one in held_out], "the held-out mail", advice)
    return training, held_out


def require_both_classes(labels: Sequence[int], what: str, advice: str) -> None:
    if missing := [name for label, name in enumerate(LABELS) if label not in labels]:
        raise DataError(f"{what} has no {' and no '.join(missing)}; {advice}")


def _date(messages: list[RawMessage]) -> list[tuple[int | None, bytes]]:
    return [(arrival_time(raw), raw.identity()) for raw in messages]


def _share_during(times: Sequence[float], sorted_others: Sequence[float]) -> float:
    """The others' first and last twentieth are left out, as some dates are wildly wrong."""
    margin = len(sorted_others) // 20
    start, end = sorted_others[margin], sorted_others[-1 - margin]
    return sum(start <= seconds <= end for seconds in times) / len(times)
