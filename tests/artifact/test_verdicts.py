"""The one rule, against brute force over every way in which the open conditions could fall."""

import itertools
import math
from dataclasses import replace

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from twoheads.artifact import _verdicts, display, ledger
from twoheads.artifact.ledger import Check, Estimate

INTERVALS = {"holds": (0.6, 0.8), "open": (0.4, 0.6), "fails": (0.2, 0.4)}


def condition(state, detail):
    return Estimate("Share", sum(INTERVALS[state]) / 2, *INTERVALS[state], 80, 0.5, detail=detail)


def if_all_were_known(holds, details):
    failed = {detail for held, detail in zip(holds, details, strict=True) if not held}
    return "not supported" if False in failed else "partly supported" if failed else "supported"


@pytest.mark.parametrize(
    "details", [(False,), (False, False), (False, True, True), (False, False, True)]
)
def test_a_verdict_is_undecided_exactly_when_an_open_condition_could_change_it(details):
    ways = {"holds": [True], "fails": [False], "open": [True, False]}
    for states in itertools.product(INTERVALS, repeat=len(details)):
        possible = {
            if_all_were_known(holds, details) for holds in itertools.product(*map(ways.get, states))
        }
        expected = possible.pop() if len(possible) == 1 else "undecided"
        assert _verdicts.verdict(map(condition, states, details)) == expected


@pytest.mark.parametrize(
    ("low", "high", "side", "state"),
    [
        (0.6, math.inf, "above", "holds"),
        (0.6, math.inf, "below", "fails"),
        (-math.inf, 0.4, "below", "holds"),
        (0.5, 0.9, "above", "open"),
        (math.nan, math.nan, "above", "open"),
        (math.nan, math.nan, "below", "open"),
    ],
)
def test_the_interval_decides_and_not_the_value(low, high, side, state):
    assert Estimate("Share", 0.7, low, high, 9, 0.5, side).state == state


def test_what_is_only_reported_decides_nothing():
    reported = Estimate("Share", 0.1, 0.0, 0.2, 9)
    assert _verdicts.verdict([reported]) == "not testable"
    assert _verdicts.verdict([reported, Check("Exact", True)]) == "supported"
    assert _verdicts.verdict([reported, Check("Exact", False)]) == "not supported"


def test_only_two_decided_verdicts_can_contradict_each_other():
    def contradict(*verdicts):
        return ledger.contradicts(*({"verdict": each} for each in verdicts))

    assert contradict("supported", "not supported") and contradict("supported", "partly supported")
    assert not contradict("supported", "undecided") and not contradict("undecided", "supported")
    assert not contradict("supported", "supported")


def test_a_withdrawn_claim_keeps_its_id_and_its_reason():
    entry = ledger.withdrawn("S99", "It is so.", "It said {little}.").evaluate()
    for anchor in (False, True):
        text = display.box(entry, anchor)
        assert "S99: withdrawn" in text and "little" in text and "Criterion" not in text


@pytest.mark.parametrize("source", ledger.SOURCES)
def test_a_claim_is_a_papers_unless_its_source_is_ours(source):
    claim = replace(ledger.withdrawn("S99", "It is so.", "It said little."), source=source)
    assert claim.origin == claim.evaluate()["origin"] == ("ours" if source == "ours" else "paper")


def test_an_interval_is_drawn_in_proportion_round_its_threshold():
    drawn = display._drawn(Estimate("Share", 0.6, 0.4, 0.7, 9, 0.5, "below").plain())
    assert 'class="interval below open" style="--low:28%;--value:72%;--high:94%"' in drawn
    unbounded = display._drawn(Estimate("Share", 0.7, 0.6, math.inf, 9, 0.5).plain())
    assert "--low:72%;--value:94%;--high:100%" in unbounded


def test_a_claim_is_measured_on_one_thread():
    def threads(_):
        return {"most": max(pool["num_threads"] for pool in threadpool_info())}

    claim = replace(ledger.withdrawn("S99", "", ""), measure=threads, measured="{most}")
    with threadpool_limits(2):
        assert claim.evaluate()["measured"] == "1"
