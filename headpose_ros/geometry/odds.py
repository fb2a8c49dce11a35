"""Between one probability and its log odds, without the cost of an array."""

import math


def probability_of(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def log_odds_of(probability: float) -> float:
    return math.log(probability / (1 - probability))
