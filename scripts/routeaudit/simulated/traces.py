"""Simulated deliberation, with a set skill, overconfidence and drift for each pool of agents."""

from dataclasses import dataclass
from random import Random

from routeaudit.config.deliberation import PROTOCOL_ARM
from routeaudit.tables.traces import Poll, Trace, Turn

AGENTS, TIERS, CLUSTER_SIZE = ["A1", "A2", "A3"], 5, 4
SOURCES = ["sim-contest", "sim-contest", "sim-textbook"]
CALL_TOKENS, CALL_SECONDS = 400, 2.0
ARMS = [PROTOCOL_ARM, "lock", "single", "vote"]


@dataclass(frozen=True)
class Pool:
    skill: float
    """The mean chance that a poll is right."""
    overconfidence: float
    """How far mean confidence lies above that."""
    drift: float
    """The share of public answers that differ from the poll."""
    insight: float
    """At 1, confidence follows an agent's chance; at 0 it is noise; below, it runs against it."""
    invalid: float = 0.04


POOLS = {
    "sim-insightful": Pool(skill=0.5, overconfidence=0.15, drift=0.2, insight=1),
    "sim-bluffer": Pool(skill=0.45, overconfidence=0.3, drift=0.1, insight=-0.6),
}
# A chance is the skill plus these: at most 0.05 by tier, 0.05 by cluster and 0.25 by poll.
_TIER_STEP, _CLUSTER_SPREAD, _OWN = 0.025, 0.05, [-0.25, 0, 0.25]


@dataclass
class _Agents:
    """A pool at work on one problem. The wrong answers are the four numbers after `truth`."""

    pool: Pool
    ease: float
    truth: int
    rng: Random

    def poll(self, agent: str) -> Poll:
        pool, rng = self.pool, self.rng
        own = rng.choice(_OWN)
        right = rng.random() < pool.skill + self.ease + own
        answer = self.truth if right else self.truth + rng.randint(1, 4)
        felt = pool.insight * own if pool.insight else rng.choice(_OWN)
        return Poll(
            agent=agent,
            model="sim",
            confidence=round(pool.skill + pool.overconfidence + felt + rng.randint(-2, 2) / 20, 2),
            answer=None if rng.random() < pool.invalid else str(answer),
        )

    def speak(self, polled: object, locked: bool) -> str:
        if polled is not None and (locked or self.rng.random() >= self.pool.drift):
            return str(polled)
        others = [str(self.truth + offset) for offset in range(5)]
        return self.rng.choice([answer for answer in others if answer != polled])

    def deliberate(self, locked: bool) -> tuple[list[Turn], str]:
        turns, incumbent, spoken = [], None, ""
        for number in range(self.rng.randint(1, 3)):
            polls = [self.poll(agent) for agent in AGENTS]
            best = max(polls, key=lambda poll: poll.confidence or 0)
            spoken = self.speak(best.answer, locked)
            said = rf"I get \boxed{{{spoken}}}."
            turns.append(
                Turn(
                    round=1 + number // 2,
                    polls=polls,
                    selected=best.agent,
                    spoken=said,
                    incumbent=incumbent,
                )
            )
            incumbent = spoken if number else None
        return turns, spoken

    def run(self, arm: str) -> tuple[list[Turn], str, int]:
        """The turns, the final answer and the number of calls."""
        if arm in ("single", "vote"):
            calls = 1 if arm == "single" else 2 * (len(AGENTS) + 1)
            answers = [str(self.poll("A1").answer or "") for _ in range(calls)]
            return [], max(answers, key=answers.count), calls
        turns, final = self.deliberate(locked=arm == "lock")
        return turns, final, len(turns) * (len(AGENTS) + 1)


def draw(actor: str, pool: Pool, problems: int, seed: int, arms: list[str]) -> list[Trace]:
    rng, traces, shared = Random(f"{actor} {seed}"), [], 0.0
    for number in range(problems):
        cluster, place = divmod(number, CLUSTER_SIZE)
        shared = shared if place else rng.uniform(-_CLUSTER_SPREAD, _CLUSTER_SPREAD)
        tier = 1 + cluster % TIERS
        ease = shared + _TIER_STEP * ((TIERS + 1) / 2 - tier)
        agents = _Agents(pool, ease, rng.randint(10, 999), rng)
        for arm in arms:
            turns, final, calls = agents.run(arm)
            traces.append(
                Trace(
                    format=1,
                    problem=f"p{number:05d}",
                    arm=arm,
                    actor=actor,
                    cluster=cluster,
                    tier=tier,
                    source=SOURCES[cluster % len(SOURCES)],
                    reference=agents.truth,
                    turns=turns,
                    final=final,
                    tokens=calls * CALL_TOKENS,
                    calls=calls,
                    seconds=calls * CALL_SECONDS,
                    protocol={"routing_rule": "highest confidence", "tie_rule": "first seen"},
                    simulated=True,
                )
            )
    return traces


def simulate(seed: int, problems: int) -> list[Trace]:
    return [t for actor, pool in POOLS.items() for t in draw(actor, pool, problems, seed, ARMS)]
