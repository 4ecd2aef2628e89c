"""Limit the evidence for spam by how well the model knows such mail.

Calibration is fitted on mail like the training, where to be unlike the ham is to be spam. It
cannot know about a kind of ham that was never learned, such as a first receipt. So a message may
count as sure spam only if it resembles the spam that was learned.
"""

from collections.abc import Sequence
from math import sqrt

from spamfilter.bayes.field import Votes
from spamfilter.bayes.model import Model
from spamfilter.features.tokenizer import FIELDS

# The fields that say who sent a message, through which servers and with what program.
ORIGIN = tuple(map(FIELDS.index, ("address", "received", "header")))


def ceiling(votes: Sequence[Votes], model: Model) -> float:
    """Give the highest log likelihood ratio that a trained model can support for a message."""
    params = model.params
    return (
        params.ceiling_base
        + params.resemblance_weight * resemblance(votes, model)
        - params.unknown_origin_weight * sum(votes[field].unknown_share for field in ORIGIN)
        - lack_of_ham(model)
    )


def resemblance(votes: Sequence[Votes], model: Model) -> float:
    """Give the mean Multinomial vote when unknown tokens weaken a vote instead of abstaining."""
    return sum(field.diluted for field in votes) / model.voters(votes)


def lack_of_ham(model: Model) -> float:
    """Give what the ceiling loses because everyday words may have been seen in spam alone.

    That happens when few ham were learned, and also when the ham was so much alike that few of
    its messages had any weight.
    """
    params = model.params
    ham, spam = model.messages
    counted_ham, counted_spam = model.counted
    counted_share = counted_spam / max(1, counted_ham + counted_spam)
    return params.counted_spam_weight * counted_share + params.imbalance_weight * sqrt(spam / ham)
