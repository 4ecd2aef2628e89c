"""Probabilities and natural-log odds."""

from math import exp, log


def logit(probability: float) -> float:
    return log(probability / (1 - probability))


def sigmoid(log_odds: float) -> float:
    if log_odds >= 0:
        return 1 / (1 + exp(-log_odds))
    odds = exp(log_odds)
    return odds / (1 + odds)
