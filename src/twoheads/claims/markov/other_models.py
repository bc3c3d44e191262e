"""M22 to M26: other architectures, and pretrained models. They read stored runs."""

import numpy as np

from twoheads.artifact.experiment import Source
from twoheads.artifact.ledger import Claim, Estimate, Facts, Verdict, verdict
from twoheads.artifact.statistics import quantile, share
from twoheads.artifact.store import Run
from twoheads.markov.experiments import ABLATION, GPT2, PRETRAINED, RIVALS, SMOL, stored
from twoheads.markov.experiments.pretrained import GROUPS, KNOWN
from twoheads.markov.inspection.heads import induction_scores
from twoheads.markov.scoring import held_out_set, score

NAMES = {GPT2: "GPT-2", SMOL: "SmolLM2"}
LAGS = 12
TENTH = 14  # of GPT-2's 144 heads
CHOSEN_ON, SELECTIVE = 2, 0.6  # alphabets that pick a head, and what it must reach on the others


def rivals(source: Source) -> Facts:
    jobs = [job for job in RIVALS.jobs if job["order"] == 3]
    gru, stock = (quantile(run["gaps"]) for run in source.runs(RIVALS, jobs))
    ours = quantile(np.concatenate([run.gap_fraction for run in stored(3, source)]))
    return {"ours": ours, "gru": gru, "stock": stock, "bar": min(gru.value, stock.value) / 2}


def known_heads(source: Source) -> Facts:
    (run,) = (run for run in source.runs(PRETRAINED) if run.symbols > 2)

    def ranks(mass: np.ndarray) -> list[int]:
        return [int((mass >= mass[head]).sum()) for head in KNOWN]

    return {
        "worst": quantile([max(ranks(mass)) for mass in run["mass"]]),
        "ranks": ", ".join(map(str, ranks(run["mass"].mean(0)))),
    }


def _chains(run: Run) -> np.ndarray:
    return held_out_set(run.order, run.symbols, run.length, run.seed, run.sequences)


def _by_position(run: Run) -> float:
    """The best selectivity of a head that reads no token, and looks a fixed distance back."""
    heads = np.stack([np.eye(run.length, k=-lag) for lag in range(LAGS)])
    attention = np.tile(heads, (run.sequences, 1, 1, 1))
    return float(induction_scores(attention, _chains(run), run.order).selectivity.max())


def higher_orders(source: Source) -> Facts:
    found, bars, blind = {}, {}, {}
    for run in (run for run in source.runs(PRETRAINED) if run.order > 1):
        mass, judged = run["mass"][:CHOSEN_ON].mean(0), run["selectivity"][CHOSEN_ON:]
        layer, head = np.unravel_index(mass.argmax(), mass.shape)
        name = f"{NAMES[run.model]}'s head {layer}.{head} at order {run.order}"
        found[name] = quantile(judged[:, layer, head])
        blind[run.order] = _by_position(run)
        bars[name] = max(SELECTIVE, blind[run.order])
    return {"heads": found, "bars": bars, "blind": blind}


def _selective(facts: Facts) -> Verdict:
    passed = [each.value > facts["bars"][name] for name, each in facts["heads"].items()]
    return verdict(all(passed), any(passed))


def division(source: Source) -> Facts:
    """What each group costs of the reliance on order k, in units of the intact model's mean."""
    facts: Facts = {"lost": {}, "lead": {}, "beaten": []}
    for run in source.runs(ABLATION):
        intact = run["intact"][:, 0]
        lost = {name: (intact - run[name][:, 0]) / intact.mean() for name in run}
        three, one = (lost[name] for name in GROUPS)
        facts["lost"][run.order] = {name: np.median(each) for name, each in lost.items()}
        facts["lead"][run.order] = quantile(one - three)
        meant = list(GROUPS)[run.order > 1]
        facts["beaten"].append(share(lost[meant] > lost[f"{meant}, random"]))
    return facts


def _divided(facts: Facts) -> Verdict:
    needed = all(each.value > 0.5 for each in facts["beaten"])
    first, *higher = (each.value for each in facts["lead"].values())
    return verdict(
        needed and first < 0 < min(higher),
        needed and first < 0 < max(higher) and first < min(higher),
    )


def _losses(facts: Facts) -> str:
    def by_order(name: str) -> str:
        *first, last = (f"{lost[name]:z.0%}" for lost in facts["lost"].values())
        return f"{', '.join(first)} and {last}"

    three, one = GROUPS
    return (
        f"At orders 1, 2 and 3, the median loss of reliance is {by_order(three)} without heads "
        f"{three}, and {by_order(one)} without head {one}. Three random heads cost "
        f"{by_order(f'{three}, random')}, and one costs {by_order(f'{one}, random')}."
    )


def alphabets(source: Source) -> Facts:
    facts: Facts = {}
    runs = [run for run in source.runs(PRETRAINED) if (run.order, run.symbols) == (1, 2)]
    chains = _chains(runs[0])
    half = score(np.full((*chains.shape, 2), np.log(0.5)), chains, 1).gap_fraction
    for model, name in NAMES.items():
        raw, tempered, temperatures = (
            np.concatenate([run[key] for run in runs if run.model == model])
            for key in ("gap_fractions", "tempered", "temperatures")
        )
        facts[name] = {"raw": raw, "tempered": tempered, "temperatures": temperatures}
        facts[name] |= {"removed": quantile(1 - tempered / raw), "left": quantile(tempered / half)}
    return facts


def _overconfident(facts: Facts) -> Verdict:
    moves = all(each["raw"].max() > 3 * each["raw"].min() for each in facts.values())
    cured = all(
        each["removed"].value > 0.5
        and each["left"].value < 1
        and np.median(each["temperatures"]) > 1
        for each in facts.values()
    )
    return verdict(moves and cured, cured)


def _spreads(facts: Facts) -> str:
    return " ".join(
        f"{name} scores from {each['raw'].min():.1f} to {each['raw'].max():.1f}, and from "
        f"{each['tempered'].min():.2f} to {each['tempered'].max():.2f} at temperatures from "
        f"{each['temperatures'].min():.1f} to {each['temperatures'].max():.1f}."
        for name, each in facts.items()
    )


CLAIMS = [
    Claim(
        id="M22",
        statement="At a similar size, and after 1,200 steps on the same data, our recipe comes "
        "closer to order 3 than a GRU or a stock transformer trained by Adam.",
        origin="ours",
        reconstructed=False,
        evidence="sampled",
        reported="The recipe differs from these two in its optimiser and in how much it was tuned, "
        "as well as in its architecture.",
        criterion="Its median gap fraction is under half of either rival's, each at the best of "
        "four learning rates on another seed.",
        figure="markov-rivals",
        measure=rivals,
        measured="The median gap fraction is {ours.value:.2f} for our two layers, {gru.value:.2f} "
        "for the GRU, and {stock.value:.2f} for the stock transformer.",
        judge=lambda f: verdict(f["ours"].value < f["bar"], f["ours"].value < 2 * f["bar"]),
        estimates=lambda f: [
            Estimate.of("Median gap fraction of our two layers", f["ours"], f["bar"]),
            Estimate.of("Of the GRU", f["gru"], 2 * f["ours"].value),
            Estimate.of("Of the stock transformer", f["stock"], 2 * f["ours"].value),
        ],
    ),
    Claim(
        id="M23",
        statement="The probe ranks five known induction heads in the top tenth of GPT-2's heads.",
        origin="ours",
        reconstructed=False,
        evidence="sampled",
        reported="Heads 5.1, 5.5, 6.9, 7.2 and 7.10 are commonly named as GPT-2's induction heads. "
        "We know this list at second hand, and it varies with the score that is used.",
        criterion="On chains of order 1 over 16 random tokens, all five are among the 14 heads of "
        "highest mass, out of 144, in the median of six alphabets.",
        figure="markov-known-heads",
        measure=known_heads,
        measured="By their mean mass, the five have the ranks {ranks}. In the median alphabet, the "
        "lowest of them has rank {worst.value:g}.",
        judge=lambda f: verdict(f["worst"].value <= TENTH),
        estimates=lambda f: [
            Estimate.of("Median rank of the lowest of the five", f["worst"], TENTH)
        ],
    ),
    Claim(
        id="M24",
        statement="GPT-2 and SmolLM2 each have a head that prefers a match of order 2 to a near "
        "miss, and one that does so at order 3.",
        origin="ours",
        reconstructed=False,
        evidence="sampled",
        reported="An ideal induction head of order 1 has a selectivity of one half at these "
        "orders, and one of order k has 1.",
        criterion="For each model and order, take the head of most mass in two binary alphabets. "
        "Its median selectivity in six others, on the same sequences, is above 0.6, and above "
        "that of any head that just looks 0 to 11 places back.",
        figure="markov-heads",
        measure=higher_orders,
        measured=lambda f: (
            "The selectivity is "
            + ", ".join(f"{each.value:.2f} for {name}" for name, each in f["heads"].items())
            + f". Position alone reaches {f['blind'][2]:.2f} at order 2, and {f['blind'][3]:.2f} "
            "at order 3."
        ),
        judge=_selective,
        estimates=lambda f: [
            Estimate.of(f"Median selectivity of {name}", each, f["bars"][name])
            for name, each in f["heads"].items()
        ],
    ),
    Claim(
        id="M25",
        statement="SmolLM2 divides the orders among heads: 17.3 to 17.5 matter more at order 1, "
        "and 18.6 matters more at orders 2 and 3.",
        origin="ours",
        reconstructed=False,
        evidence="sampled",
        reported="A first look at the attention maps suggested this division.",
        criterion="Replace a group by its mean, and measure the loss of reliance on order k. "
        "In most of six seeds, a group costs more at its own orders than as many random heads of "
        "its layer. In the median seed, the three cost more than 18.6 at order 1, and less at both "
        "higher orders. It is partly supported if 18.6 gains on them at both, and passes "
        "them at one.",
        figure="markov-division",
        measure=division,
        measured=_losses,
        judge=_divided,
        estimates=lambda f: [
            Estimate.of(
                f"Median loss without 18.6, less that without the three, at order {k}", x, 0
            )
            for k, x in f["lead"].items()
        ],
    ),
    Claim(
        id="M26",
        statement="A pretrained model's gap fraction depends on the tokens that stand for the "
        "symbols, and is mostly overconfidence.",
        origin="ours",
        reconstructed=False,
        evidence="sampled",
        reported="The gap fraction has no upper bound: a confident error can cost any amount.",
        criterion="Run the same binary chains of order 1 in ten alphabets of characters and ten of "
        "any tokens. For both models, the highest score is over three times the lowest. In the "
        "median alphabet the fitted temperature is above 1, removes over half of the excess, and "
        "leaves less than a constant guess of one half has.",
        figure="markov-alphabets",
        measure=alphabets,
        measured=_spreads,
        judge=_overconfident,
        estimates=lambda f: (
            [
                Estimate.of(
                    f"Median share of {name}'s excess that it removes", each["removed"], 0.5
                )
                for name, each in f.items()
            ]
            + [
                Estimate.of(f"Median of {name}'s tempered score over that guess's", each["left"], 1)
                for name, each in f.items()
            ]
        ),
    ),
]
