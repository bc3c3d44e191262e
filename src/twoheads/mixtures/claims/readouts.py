"""Claims about the readouts and the risk."""

from twoheads.artifact.ledger import Claim, bound, verdict
from twoheads.mixtures.claims import measures

SETTING = "K = 2, 3, 4, 5, 8 and 16, m = 1,024, ten seeds each"

CLAIMS = [
    Claim(
        id="D1",
        statement="The risk goes to 0 for every K ≥ 2, at finite width.",
        origin="paper",
        reconstructed=True,
        evidence="sampled",
        reported="Stated in the abstract. We have no constants from it.",
        criterion=f"Every run ends with a risk under 1e-6 ({SETTING}). Partly supported if 90% "
        "do. The control with no stage 2 is reported beside it.",
        figure="mixtures-components",
        measure=measures.risk_vanishes,
        measured=lambda f: (
            f"Learned in {f['learned']}, the worst with a risk "
            f"{bound(f['worst'])}. With no stage 2 (K = 3, m = 16 to 4,096), "
            f"{f['control']} learned, and {f['stalled']} stalled."
        ),
        judge=lambda f: verdict(f["learned"].value == 1, f["learned"].value >= 0.9),
    ),
    Claim(
        id="D3",
        statement="The width that suffices does not grow as ω shrinks, nor with the target risk.",
        origin="paper",
        reconstructed=True,
        evidence="sampled",
        reported="Stated in the abstract. We have no bound on the width from it.",
        criterion="At K = 3 and each width from 1 to 256, lowering ω from 0.1 as far as 1e-6 "
        "loses Δ > 0 in at most 2 of 40 seeds. And the one width 256 takes every run, at every "
        "ω, to a risk under 1e-7, and so past every larger target. Partly supported if only the "
        "first holds.",
        figure="mixtures-width",
        measure=measures.width_suffices,
        measured="At most {lost} of 40 seeds lost at any width. At m = 32, Δ > 0 in {large} at "
        "ω = 0.1, and in {small} at ω = 1e-6. At m = 256, {deep} passed 1e-7. Of all "
        "{total} runs of stage 3, at m = 4, 32 and 256, {stalled} stalled.",
        judge=lambda f: verdict(f["lost"] <= 2 and f["deep"].value == 1, f["lost"] <= 2),
    ),
    Claim(
        id="D4",
        statement="Gates cross at different times.",
        origin="paper",
        reconstructed=True,
        evidence="sampled",
        reported="Stated in the abstract. We have no times from it.",
        criterion=f"In every run ({SETTING}), the first and last crossing differ by over one part "
        "in a million, in stage 1 and in stage 3. For K ≤ 5, at least 90% of consecutive "
        "crossings in each stage differ by over one part in ten million.",
        figure="mixtures-gates",
        measure=measures.gates_cross_apart,
        measured="Spread out in {spread}; {counted} had exactly 2K(K−1) crossings in both "
        "stages. For K ≤ 5, {resolved[0]} of {gaps[0]} consecutive crossings are told apart in "
        "stage 1, and {resolved[1]} of {gaps[1]} in stage 3.",
        judge=lambda f: verdict(
            f["spread"].value == 1 and bool((f["resolved"] >= 0.9 * f["gaps"]).all())
        ),
    ),
    Claim(
        id="D6",
        statement="In stage 3 all gates turn on and stay on.",
        origin="paper",
        reconstructed=True,
        evidence="sampled",
        reported="Stated in the abstract, for a setting that we do not have in full.",
        criterion=f"In every run ({SETTING}), all gates are on together at some time, none goes "
        "off again, and the run continues for at least four more decades. Partly supported if "
        "90% of runs do so.",
        figure="mixtures-gates",
        measure=measures.gates_stay_on,
        measured="They did so in {on}, from times between {first:.1e} and {last:.1e}. At the "
        "narrow width 16 (K = 3), the gates came on and stayed on in {narrow}.",
        judge=lambda f: verdict(f["on"].value == 1, f["on"].value >= 0.9),
    ),
    Claim(
        id="D7",
        statement="The risk has an exact asymptote.",
        origin="paper",
        reconstructed=True,
        evidence="sampled",
        reported="We have no formula from the abstract. Ours is t·L·γ² → 1, which the book "
        "proves for runs whose gates stay on.",
        criterion="At the end of stage 3, t·L·γ² is within 1e-4 of 1 at infinite width (K = 2, "
        f"3, 5 and 8), and within 0.15 of 1 in every finite run ({SETTING}). Partly supported if "
        "only the first holds.",
        figure="mixtures-asymptote",
        measure=measures.risk_asymptote,
        measured=lambda f: (
            f"The distance from 1 is {bound(f['limit'], 1e-4)} at infinite width. "
            f"The {f['runs']} finite runs end between {f['low']:.3f} and {f['high']:.3f}."
        ),
        judge=lambda f: verdict(
            f["limit"] < 1e-4 and f["low"] > 0.85 and f["high"] < 1.15, f["limit"] < 1e-4
        ),
    ),
    Claim(
        id="D8",
        statement="The readout turns to the max-margin direction.",
        origin="paper",
        reconstructed=True,
        evidence="sampled",
        reported="Stated in the abstract. We have no rate from it.",
        criterion=f"Every run ({SETTING}) ends within 5° of the max-margin readout, and the "
        "median angle still falls over the last four decades. Partly supported if only the first "
        "holds.",
        figure="mixtures-asymptote",
        measure=measures.readout_turns,
        measured="The {runs} runs start stage 3 at least {start:.0f}° away and end at most "
        "{worst:.1f}° away. Over the last four decades the median falls from {earlier:.2f}° to "
        "{median:.2f}°.",
        judge=lambda f: verdict(f["worst"] < 5 and f["median"] < f["earlier"], f["worst"] < 5),
    ),
    Claim(
        id="D14",
        statement="Training all weights together shows the same stages.",
        origin="paper",
        reconstructed=True,
        evidence="sampled",
        reported="Reported by Yang et al., whose task has two components.",
        criterion="In every run (K = 2, 3 and 5, m = 1,024, five seeds each): when the risk on "
        "consistent inputs halves, that on conflicting inputs is within 1% of ln 2 and attention "
        "within 0.01 of uniform; Δ passes 0.1 over five times later; the risk on conflicting "
        "inputs halves no sooner than that; and the final risk is under 1e-3.",
        figure="mixtures-together",
        measure=measures.stages_emerge,
        measured="Seen in {ordered}. The three events have median times {times[0]:.0f}, "
        "{times[1]:.0f} and {times[2]:.0f}.",
        judge=lambda f: verdict(f["ordered"].value == 1),
    ),
]
