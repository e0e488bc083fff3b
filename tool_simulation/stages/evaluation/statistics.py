"""Rates and differences with 95% intervals. A task, not a trial, is the unit that was sampled."""

from collections.abc import Sequence
from math import comb, sqrt
from statistics import NormalDist, fmean, pvariance, variance
from typing import NamedTuple

_Z = NormalDist().inv_cdf(0.975)


class Tally(NamedTuple):
    """The scored trials of one task."""

    passed: int
    scored: int

    @property
    def rate(self) -> float:
        return self.passed / self.scored


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def pass_rate(tasks: Sequence[Tally]) -> Estimate:
    """The mean of the tasks' rates, with Wilson's interval.

    Trials of one task resemble each other, so the sample's size is taken from how much the
    tasks' rates vary: from one for each task, if all its trials agree, up to one for each trial.
    """
    rates = [task.rate for task in tasks]
    rate, size = fmean(rates), float(len(tasks))
    if len(tasks) > 1 and 0 < rate < 1:
        trials, spread = sum(task.scored for task in tasks), variance(rates)
        size = max(size, min(trials, size * rate * (1 - rate) / spread if spread else trials))
    shrink = 1 + _Z**2 / size
    centre = (rate + _Z**2 / (2 * size)) / shrink
    half = _Z * sqrt(rate * (1 - rate) / size + _Z**2 / (4 * size**2)) / shrink
    return Estimate(rate, max(0.0, min(rate, centre - half)), min(1.0, max(rate, centre + half)))


def pass_k(tasks: Sequence[Tally], k: int) -> float | None:
    """The chance that k trials of a task all pass, over the tasks that have k scored trials."""
    chances = [comb(task.passed, k) / comb(task.scored, k) for task in tasks if task.scored >= k]
    return fmean(chances) if chances else None


def paired_difference(gains: Sequence[float]) -> Estimate:
    """The mean of each task's gain, with Bonett and Price's interval.

    That adds one task won and one lost, which keeps the interval honest when few tasks differ.
    """
    padded = [*gains, 1.0, -1.0]
    gain, centre, half = fmean(gains), fmean(padded), _Z * sqrt(pvariance(padded) / len(padded))
    return Estimate(gain, max(-1.0, min(gain, centre - half)), min(1.0, max(gain, centre + half)))
