"""Limit the evidence for spam by how well the model knows such mail.

Calibration is fitted on mail like the training, where to be unlike the ham is to be spam. It
cannot know about a kind of ham that was never learned, such as a first receipt. So a message may
count as sure spam only if it resembles the spam that was learned.
"""

from collections.abc import Sequence
from math import sqrt

from spamfilter.bayes.model import Model
from spamfilter.bayes.votes import Votes
from spamfilter.features.tokenizer import FIELDS

# The fields that say who sent a message, through which servers and with what program.
ORIGIN = tuple(map(FIELDS.index, ("address", "received", "header")))


def doubt(log_ratio: float, votes: Sequence[Votes], model: Model, margin: float = 0.0) -> float:
    """Return the part of a log likelihood ratio that the model knows too little to claim.

    `margin` lowers the ceiling.
    """
    params = model.params
    if not model.is_trained:
        return log_ratio * params.untrained_doubt * (1 - min(model.messages) / params.minimum_class)
    if log_ratio <= params.lowest_ceiling:
        return 0.0
    return max(0.0, log_ratio - max(ceiling(votes, model) - margin, params.lowest_ceiling))


def ceiling(votes: Sequence[Votes], model: Model) -> float:
    """Return the highest log likelihood ratio that a trained model can support for a message."""
    params = model.params
    return (
        params.resemblance_weight * resemblance(votes, model)
        - params.unknown_origin_weight * sum([votes[field].unknown_share for field in ORIGIN])
        + knowledge_of_ham(model)
    )


def resemblance(votes: Sequence[Votes], model: Model) -> float:
    """Return the mean Multinomial vote when unknown tokens weaken a vote instead of abstaining."""
    return sum(field.diluted for field in votes) / model.voters(votes)


def knowledge_of_ham(model: Model) -> float:
    """Return the part of the ceiling that is the same for all messages.

    It is low where everyday words may have been seen in spam alone. That happens when few ham were
    learned, and also when the ham was so much alike that few of its messages had any weight.
    """
    params = model.params
    ham, spam = model.messages
    counted_ham, counted_spam = model.counted
    counted_share = counted_ham / max(1, counted_ham + counted_spam)
    return params.counted_ham_weight * counted_share - params.imbalance_weight * sqrt(spam / ham)
