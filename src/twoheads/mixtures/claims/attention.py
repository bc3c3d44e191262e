"""Claims about stage 2, in which the attention is trained."""

from twoheads.artifact.ledger import Claim, Facts, Verdict, bound, verdict
from twoheads.mixtures.claims import measures
from twoheads.mixtures.claims.readouts import SETTING

DIP_SETTING = "K = 3, m = 100 to 1,000,000, 80 seeds each"


def _judge_separation(f: Facts) -> Verdict:
    earned = f["control"].value <= 0.1 and abs(f["trained"].exponent) < 0.1
    separated = f["separated"].value == 1
    return verdict(separated and earned and f["skipped"].exponent < -0.3, separated)


def _judge_recovery(f: Facts) -> Verdict:
    vanishes = f["fit"].high < -0.25 and f["widest"] < 0.01
    return verdict(vanishes and f["rising"].value == 1, vanishes and f["rising"].value >= 0.9)


def _judge_cancellation(f: Facts) -> Verdict:
    return "not testable" if f["two"] < 1e-3 * f["more"] else "not supported"


CLAIMS = [
    Claim(
        id="D2",
        statement="Attention training closes on the joint Gram matrix.",
        origin="paper",
        reconstructed=True,
        evidence="proof",
        reported="Stated in the abstract. The derivation in the book is ours.",
        criterion="At K = 3 and ω = 0.7, for a width below 4K and one above (5 and 40), the Gram "
        "flow matches autograd on the explicit weights: dG/dt to 1e-10, and A throughout stage 2 "
        "to 1e-6 of how far it moves.",
        figure="mixtures-gram",
        measure=measures.gram_closes,
        measured=lambda f: (
            f"Relative differences: {bound(f['derivative'], 1e-10)} in the "
            f"derivative, and {bound(f['path'], 1e-6)} along the trajectory."
        ),
        judge=lambda f: verdict(f["derivative"] < 1e-10 and f["path"] < 1e-6),
    ),
    Claim(
        id="D5",
        statement="The features are separated when stage 2 ends.",
        origin="paper",
        reconstructed=True,
        evidence="sampled",
        reported="Stated in the abstract. The measures Δ and γ are ours.",
        criterion=f"Δ > 0 and γ > 0 in every run ({SETTING}). Training must have earned it: at "
        "K = 3, at most 10% of controls with no stage 2 have Δ > 0, and γ scales with width by "
        "an exponent within 0.1 of 0 when trained, but under −0.3 in the control. Partly "
        "supported if only the first sentence holds.",
        figure="mixtures-control",
        measure=measures.features_separate,
        measured="Separated in {separated}, and without stage 2 in {control}. The exponent of γ is "
        "{trained} when trained, and {skipped} in the controls that have a margin.",
        judge=_judge_separation,
    ),
    Claim(
        id="D9",
        statement="At K ≥ 3, attention gaps have one-sided cubic lower bounds.",
        origin="paper",
        reconstructed=True,
        evidence="sampled",
        reported="We have no definition of the gap from the abstract, so ours is a guess.",
        criterion="At infinite width and K = 3, 5 and 8, our gap is at least λ₃ω²t³, with "
        "λ₃ > 0, at every sample of stage 2. As the gap is a guess, that is partly supported at "
        "best.",
        figure="mixtures-gaps",
        measure=measures.cubic_bound,
        measured="The gap is at least {ratio:.1f} times the cubic term, whose least λ₃ is "
        "{cubic:.1e}. The bound is not tight, because a linear term leads.",
        judge=lambda f: verdict(False, f["cubic"] > 0 and f["ratio"] >= 1),
    ),
    Claim(
        id="D10",
        statement="The bias-augmented margin can fall at first in runs that succeed, with a "
        "probability that stays away from 0 as m grows.",
        origin="paper",
        reconstructed=True,
        evidence="sampled",
        reported="Stated in the abstract. We have no value for the probability from it.",
        criterion="Count the runs whose margin is lower after a millionth of stage 2, and that "
        f"end with Δ > 0 and a risk under 1e-6 ({DIP_SETTING}). At every width the share's 95% "
        "interval lies above 0.1, and the widest has at least half the share of the narrowest. "
        "Partly supported if every width has such a run.",
        figure="mixtures-dip",
        measure=measures.margin_falls,
        measured="{narrowest} at m = 100, and {widest} at m = 1,000,000. All five shares lie "
        "between {least:.2f} and {most:.2f}.",
        judge=lambda f: verdict(
            f["floor"] > 0.1 and f["widest"].value >= f["narrowest"].value / 2, f["least"] > 0
        ),
    ),
    Claim(
        id="D11",
        statement="After a delay that vanishes with width, that margin rises to the end of "
        "stage 2.",
        origin="paper",
        reconstructed=True,
        evidence="sampled",
        reported="Stated in the abstract. We have no rate for the delay from it.",
        criterion=f"In every run that succeeds ({DIP_SETTING}), the margin rises at every sample "
        "from a time in the first half of stage 2. Among runs that fall first, that delay scales "
        "with width by an exponent whose 95% interval lies under −0.25, and at the widest every "
        "delay is under 1% of the stage. Partly supported if only 90% of runs rise so.",
        figure="mixtures-dip",
        measure=measures.margin_recovers,
        measured="It rose to the end in {rising}. The delay's exponent is {fit}. At the "
        "widest, the longest delay is {widest:.2%} of the stage.",
        judge=_judge_recovery,
    ),
    Claim(
        id="D12",
        statement="The earlier analysis rests on a cancellation that only K = 2 has.",
        origin="paper",
        reconstructed=True,
        evidence="sampled",
        reported="The abstract says this of the proof by Yang et al., whose text we do not have.",
        criterion="What a proof rests on is not testable without its text. We can only look for "
        "such a cancellation in our model: the verdict is not supported unless the gap's initial "
        "slope at K = 2 is under a thousandth of its least value at K = 3, 5 and 8.",
        figure="mixtures-gaps",
        measure=measures.cancellation,
        measured=lambda f: (
            f"At infinite width, the slope over ω² is {bound(f['two'], 1e-8)} at "
            f"K = 2, and at least {f['more']:.1e} at K = 3, 5 and 8."
        ),
        judge=_judge_cancellation,
    ),
    Claim(
        id="D13",
        statement="At infinite width, stage 2 separates the features when T1 > t* and μ > 0. "
        "Before t*, Δ stays 0; with μ < 0, it turns negative.",
        origin="ours",
        reconstructed=True,
        evidence="sampled",
        reported="Our closed forms give t*, μ and an initial slope of Δ of (20/9)μω².",
        criterion="For K = 2, 3, 5 and 8, and values of T1 on both sides of each boundary, the "
        "integrated Δ ends stage 2 with the predicted sign in every case, and its initial slope "
        "is within 1% of the formula. Partly supported if only the signs agree.",
        figure="mixtures-admissible",
        measure=measures.admissible_region,
        measured=lambda f: (
            f"The sign agrees in {f['matched']} of {f['cases']} cases. The "
            f"slope's relative error is {bound(f['slope'], 1e-2)}."
        ),
        judge=lambda f: verdict(
            f["matched"] == f["cases"] and f["slope"] < 0.01, f["matched"] == f["cases"]
        ),
    ),
]
