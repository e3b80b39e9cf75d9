"""Paired tasks whose truth is known, and how often the one comparison passes them."""

import numpy as np

from matrices import cells_of, evidence_of
from routeaudit.routing.backtest import backtest
from routeaudit.stats.comparison import QualityTest, compare
from routeaudit.stats.groups import Groups
from routeaudit.stats.margin import DEFAULT, NEXT_LOOK, Margin
from routeaudit.stats.paired import Paired, Sides
from routeaudit.stats.sample_size import outlook

EQUAL_GROUPS = [200] * 10
SWE_BENCH = [231, 75, 44, 34, 32, 22, 22, 19, 10, 8, 2, 1]


def just_past_the_margin(rate):
    return -1.02 * DEFAULT.at(rate)


def passes(rng, tasks, rate, gap):
    """Two models that meet the same task half the time, and otherwise err independently."""
    own, other = rng.random((2, tasks))
    own = np.where(rng.random(tasks) < 0.5, other, own)
    return Sides(1.0 * (own < rate + gap), 1.0 * (other < rate))


def scores(rng, tasks, rate, gap):
    return Sides(*(rng.beta(6 * mean, 6 * (1 - mean), tasks) for mean in (rate + gap, rate)))


def rare_zeros(rng, tasks, rate, gap):
    """The same steady scores, but for the few tasks on which the candidate collapses."""
    own, other = rng.beta(200 * rate, 200 * (1 - rate), (2, tasks))
    return Sides(own * (rng.random(tasks) > -gap / rate), other)


def varying_by_group(sizes, spread):
    """The candidate's rate in a group is a beta variable, so that its mean is exact."""

    def draw(rng, tasks, rate, gap):
        mean = rate + gap
        weight = mean * (1 - mean) / spread**2 - 1
        gaps = np.repeat(rng.beta(weight * mean, weight * (1 - mean), len(sizes)), sizes) - rate
        return passes(rng, tasks, rate, gaps)

    return draw


def pass_rate(quality, tasks, rate, gap, trials, sizes=None, rivals=1, margin=DEFAULT):
    """With a clear saving, so that quality alone decides."""
    rng, cost = np.random.default_rng(0), Sides(np.ones(tasks), np.full(tasks, 100.0))
    groups = sizes and Groups(np.repeat(np.arange(len(sizes)), sizes))

    def any_passes():
        drawn = {
            n: Paired.complete(quality(rng, tasks, rate, gap), cost, groups) for n in range(rivals)
        }
        return any(test.status == "PASS" for test in compare(drawn, margin).values())

    return np.mean([any_passes() for _ in range(trials)])


def saving_rate(tasks, saving, trials, spreads=(1.5, 1.5), rivals=1):
    """With equal quality, so that cost alone decides. Costs are lognormal."""
    rng, quality = np.random.default_rng(0), Sides(*[np.full(tasks, 0.75)] * 2)

    def costs(spread):
        return rng.lognormal(-(spread**2) / 2, spread, tasks)

    def any_passes():
        reference = costs(spreads[1])
        drawn = (Sides((1 - saving) * costs(spreads[0]), reference) for _ in range(rivals))
        candidates = {n: Paired.complete(quality, cost) for n, cost in enumerate(drawn)}
        return any(test.status == "PASS" for test in compare(candidates, DEFAULT).values())

    return np.mean([any_passes() for _ in range(trials)])


def pass_rate_looking_again(tasks, rate, gap, trials, looks=3, most=20_000):
    """Adds the tasks that each open verdict asks for, at the alpha that it names."""
    rng = np.random.default_rng(0)

    def ends_in_a_pass():
        seen, margin = np.array(passes(rng, tasks, rate, gap)), DEFAULT
        for _ in range(looks):
            cost = Sides(np.ones(seen.shape[1]), np.full(seen.shape[1], 100.0))
            paired = Paired.complete(Sides(*seen), cost)
            status = QualityTest.of(paired, margin).status(margin.alpha)
            more = outlook({"it": paired}, margin, margin.alpha).tasks
            if status != "UNDECIDED" or more > most:
                break
            seen = np.hstack([seen, passes(rng, more, rate, gap)])
            margin = Margin.of(None, NEXT_LOOK * margin.alpha)
        return status == "PASS"

    return np.mean([ends_in_a_pass() for _ in range(trials)])


def wrong_pass_with_sampled_rates(tasks, trials, given="column", cheap=0.6, labelled=100):
    """A cascade whose check leaves it just past the margin, known only from some attempts."""
    rng, frontier, false_reject = np.random.default_rng(0), 0.8, 0.05
    escalated = (frontier + just_past_the_margin(frontier) - cheap * (1 - false_reject)) / frontier
    false_accept = 1 - (escalated - cheap * false_reject) / (1 - cheap)

    def it_passes():
        passed = rng.random((tasks, 2)) < [cheap, frontier]
        accepted = rng.random(tasks) < np.where(passed[:, 0], 1 - false_reject, false_accept)
        verified, rates = np.full((tasks, 2), np.nan), None
        if given == "column":
            verified[:labelled, 0] = accepted[:labelled]
        else:
            good, wrong = passed[:labelled, 0], (accepted != passed[:, 0])[:labelled]
            counts = [(wrong[kind].sum(), kind.sum()) for kind in (~good, good)]
            stated = [f"{a}/{b}" if given == "counts" else a / b for a, b in counts]
            rates = dict(zip(("false_accept", "false_reject"), stated, strict=True))
        cells = cells_of(passed, [1, 20], verified=verified)
        evidence = evidence_of(cells, verifier=rates, control_model="m1")
        cascade, reference = (backtest(n, evidence) for n in ("price_cascade", "always_frontier"))
        return QualityTest.of(cascade.against(reference), DEFAULT).status() == "PASS"

    return np.mean([it_passes() for _ in range(trials)])
