import math

import numpy as np
import pytest
from IPython.lib.pretty import pretty

from twoheads.errors import InputError
from twoheads.mixtures import run_flow, train_together
from twoheads.mixtures.flow.solver import integrate

# From other programs, at infinite width and the defaults: the risk after stage 2, γ, Δ, and the
# risk at the times 1e6 and 1e12 of stage 3.
REFERENCE = {
    2: (0.4417827272, 4.0872391e-3, 8.1745039e-3, 0.0635613, 5.986054e-8),
    3: (0.4420201579, 2.1128240e-3, 5.1753434e-3, 0.1753798, 2.240144e-7),
    5: (0.4421216106, 1.2377139e-3, 3.9139953e-3, 0.2659334, 6.527792e-7),
    8: (0.4421626710, 8.5211209e-4, None, 0.3039631, 1.377273e-6),
}


@pytest.mark.parametrize("count", REFERENCE)
def test_integration_meets_the_reference_values(count):
    risk, margin, separation, *late = REFERENCE[count]
    flow = run_flow(count, math.inf)
    a, beta = 0.5919740448, 0.2709870224
    readouts = np.repeat([[beta, a], [beta, -a]], count, axis=1)
    np.testing.assert_allclose(flow.stages[0].readouts[-1], readouts, rtol=1e-5)
    assert flow.risk[:2] == pytest.approx((0.4423806664, risk), rel=1e-6)
    assert flow.margin == pytest.approx(margin, rel=1e-5)
    assert separation is None or flow.separation == pytest.approx(separation, rel=1e-5)
    last = flow.stages[2]
    assert last.risk[np.isin(last.times, [1e6, 1e12])] == pytest.approx(late, rel=1e-3)


@pytest.mark.parametrize("tighter", [{"tolerance": 1e-9}, {"rounding": 1e-5}])
@pytest.mark.parametrize(
    "setting",
    [
        {"components": 3},
        {"components": 5, "width": 64},
        {"components": 3, "width": 256, "scale": 1e-6},
        {"components": 3, "width": 64, "t2": 0},
    ],
)
def test_results_do_not_move_when_the_solver_is_tightened_tenfold(setting, tighter):
    usual, tight = run_flow(**setting), run_flow(**setting, **tighter)
    assert tight.outcome == usual.outcome != "inconclusive"
    assert tight.risk[:2] == pytest.approx(usual.risk[:2], rel=1e-6)
    assert tight.risk[2] == pytest.approx(usual.risk[2], rel=1e-3)
    assert tight.margin == pytest.approx(usual.margin, rel=1e-5, abs=0)
    assert tight.separation == pytest.approx(usual.separation, rel=1e-5, abs=0)
    if usual.separation > 0:
        np.testing.assert_allclose(tight.stages[2].risk, usual.stages[2].risk, rtol=1e-3)


@pytest.mark.parametrize("tighter", [{"tolerance": 1e-9}, {"rounding": 1e-4}])
def test_nor_does_training_together(tighter):
    usual, tight = train_together(2), train_together(2, **tighter)
    np.testing.assert_allclose(tight.risk, usual.risk, rtol=1e-2)


def test_the_risk_never_rises_and_each_stage_moves_only_its_own_weights():
    one, two, three = run_flow(4, 64, seed=3).stages
    assert (np.diff(np.concatenate([one.risk, two.risk, three.risk])) < 1e-12).all()
    assert (one.scores == two.scores[0]).all() and (three.scores == two.scores[-1]).all()
    assert (two.readouts == one.readouts[-1]).all()
    np.testing.assert_allclose(three.readouts[0], two.readouts[-1], atol=1e-14)
    assert (two.augmented_margin >= two.margin * (1 - 1e-9)).all()
    assert (one.margin == two.margin[0]).all()


@pytest.mark.parametrize("options", [{}, {"t2": 0}])
def test_the_crossings_account_for_every_change_of_gate(options):
    for stage in run_flow(3, 64, **options).stages:
        gates, events = stage.gates[0].copy(), list(stage.crossings)
        for time, sampled in zip(stage.times, stage.gates, strict=True):
            while events and events[0]["time"] <= time:
                _, head, index, on = events.pop(0)
                gates[head, index] = on
            assert (gates == sampled).all()


def test_time_to_a_risk_is_when_a_run_of_that_length_reaches_it():
    last = run_flow(2).stages[2]
    assert run_flow(2, t3=last.time_to(1e-6)).risk[2] == pytest.approx(1e-6, rel=1e-3)
    assert (last.time_to(1.0), last.time_to(1e-30)) == (0, math.inf)


def test_a_seed_fixes_the_run():
    first, again, other = (run_flow(2, 8, seed=seed, t3=0).margin for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("t1", "condition", "sign", "ending"),
    [(0.2, "T1 > t*", 0, "no readout separates"), (0.4, "μ > 0", -1, "features are separable")],
)
def test_an_inadmissible_run_names_the_condition_and_what_happened(t1, condition, sign, ending):
    flow = run_flow(3, math.inf, t1=t1, t3=1e5)
    assert flow.outcome == "not learned"
    assert np.sign(round(flow.separation, 12)) == sign
    assert f"it breaks {condition}" in str(flow) and ending in str(flow)


def test_a_low_risk_without_separation_is_not_credited_to_attention():
    flow = run_flow(3, 4, seed=9000)
    assert flow.outcome == "learned" and flow.separation < 0
    assert "does not show that attention learned" in str(flow)


@pytest.mark.parametrize(
    ("budget", "options", "ended"), [(10, {}, 0), (600, {"t2": 1e6}, 1), (1000, {}, 2)]
)
def test_a_stall_in_any_stage_is_inconclusive(budget, options, ended):
    flow = run_flow(3, max_evaluations=budget, **options)
    assert flow.outcome == "inconclusive"
    assert [risk is not None for risk in flow.risk] == [n < ended for n in range(3)]
    assert "stalled" in str(flow) and "stalled" in repr(flow.stages[-1])


@pytest.mark.parametrize("jacobian", [None, lambda x: np.zeros((1, 1))])
@pytest.mark.parametrize("field", [lambda x: -np.sign(x), lambda x: x**2])
def test_chatter_and_blow_up_end_within_the_budget(field, jacobian):
    calls = []

    def counted(x):
        calls.append(1)
        return field(x)

    path = integrate(
        counted, np.ones(1), np.array([0, 0.5, 100]), preactivations=lambda x: x[None],
        rtol=1e-9, atol=1e-12, budget=2000, jacobian=jacobian,
    )  # fmt: skip
    assert not path.finished and list(path.times) == [0, 0.5]
    assert len(calls) < 2300


@pytest.mark.parametrize(
    "bad",
    [
        *({"components": x} for x in (1, 33, 2.5, math.nan, "3", True)),
        *({"width": x} for x in (0, -4, 2.5, math.nan, -math.inf, 1e30, "inf", True)),
        *({name: x} for name in ("bias", "scale") for x in (0, -1, math.nan, math.inf, 1e-9, 99)),
        *({name: x} for name in ("t1", "t2", "t3") for x in (-1, math.nan, math.inf)),
        {"seed": -1},
        {"tolerance": 0},
        {"rounding": 0},
        {"max_evaluations": 0},
    ],
    ids=str,
)
def test_bad_settings_are_refused_by_name(bad):
    with pytest.raises(InputError, match=f"^{next(iter(bad))} must be"):
        run_flow(**{"components": 3} | bad)


def test_a_flow_reads_well_in_a_notebook():
    flow = run_flow(2, math.inf)
    page = flow._repr_html_()
    assert repr(flow) == "Flow(K = 2, m = ∞, b = 0.1, ω = 0.1: learned)"
    assert pretty(flow) == str(flow) and pretty([flow]) == f"[{flow!r}]"
    assert page.count("<tr>") == 4 and "0.6931 → 0.4424" in page and "Δ &gt; 0" in page


@pytest.mark.parametrize(("width", "seed"), [(256, 38), (32, 15), (32, 25), (8, 26), (16, 25)])
def test_the_solver_gets_past_the_corners_of_stage_one(width, seed):
    # Without a restart, LSODA keeps a step of about 1e-7 after these runs' last crossing.
    assert run_flow(3, width, seed=seed, t2=0, t3=0).stages[0].finished


def test_a_control_that_fails_has_lost_inputs_on_which_both_gates_are_off():
    last = run_flow(3, 64, t2=0).stages[2]
    dead = ~last.gates[-1].any(axis=0)
    assert dead.any() and last.inputs.conflicting[dead].all()
    assert last.risk[-1] == pytest.approx(dead.mean() * math.log(2), rel=1e-2)
