from random import Random

import pytest

from tool_simulation.stages.evaluation.statistics import Tally, paired_difference, pass_k, pass_rate


def test_one_trial_each_gives_wilsons_interval():
    found = pass_rate([Tally(1, 1)] * 81 + [Tally(0, 1)] * 182)
    assert found == pytest.approx((0.3080, 0.2553, 0.3662), abs=1e-4)


def test_trials_that_repeat_each_other_do_not_narrow_the_interval():
    once = pass_rate([Tally(1, 1), Tally(0, 1)] * 10)
    assert pass_rate([Tally(8, 8), Tally(0, 8)] * 10) == once


def test_pass_k_leaves_out_tasks_with_too_few_trials():
    tasks = [Tally(3, 4), Tally(4, 4), Tally(1, 1)]
    assert pass_k(tasks, 2) == pytest.approx((3 / 6 + 1) / 2)
    assert pass_k(tasks, 5) is None


def test_a_few_flipped_tasks_prove_nothing():
    assert paired_difference([1, 1] + [0] * 18).low < 0
    assert paired_difference([1] * 12 + [0] * 8).low > 0


@pytest.mark.parametrize("trials", [1, 4])
def test_intervals_hold_the_truth_about_95_times_in_100(trials):
    rng, rates, gains = Random(1), 0, 0

    def tally(chance):
        return Tally(sum(rng.random() < chance for _ in range(trials)), trials)

    for _ in range(500):
        chances = [rng.betavariate(1.5, 0.5) for _ in range(30)]  # their mean is 0.75
        first, second = [*map(tally, chances)], [tally(0.8 * chance) for chance in chances]
        _, low, high = pass_rate(first)
        rates += low <= 0.75 <= high
        _, low, high = paired_difference(
            [b.rate - a.rate for a, b in zip(first, second, strict=True)]
        )
        gains += low <= -0.15 <= high
    assert 465 <= rates <= 495
    assert 465 <= gains <= 499
