"""``twoheads flow``: one three-stage run."""

from typing import Annotated

import typer

from twoheads.cli.output import emit_json, notice, say

SLOW = 12  # components from which a run takes seconds, and shows its progress


def command(
    components: Annotated[int, typer.Option(metavar="K", help="Components, from 2 to 32.")],
    width: Annotated[float, typer.Option(metavar="M|inf", help="Width of each head.")] = 1024,
    bias: Annotated[float, typer.Option(metavar="B", help="Bias of both ReLUs.")] = 0.1,
    scale: Annotated[float, typer.Option(metavar="W", help="Initial scale of attention.")] = 0.1,
    seed: Annotated[int, typer.Option(metavar="N", help="Picks the initial weights.")] = 0,
    t1: Annotated[
        float | None, typer.Option(metavar="T", help="Duration of stage 1. Default: 4K.")
    ] = None,
    t2: Annotated[
        float | None,
        typer.Option(metavar="T", help="Duration of stage 2; 0 skips it. Default: 20K."),
    ] = None,
    t3: Annotated[
        float | None, typer.Option(metavar="T", help="Duration of stage 3. Default: 1e14 or more.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Train two heads on a mixture, in three stages of gradient flow."""
    from twoheads.mixtures import run_flow

    flow = run_flow(
        components,
        width,
        bias=bias,
        scale=scale,
        seed=seed,
        t1=t1,
        t2=t2,
        t3=t3,
        progress=components >= SLOW,
    )
    if not as_json:
        say(str(flow))
        return
    test = flow.admissibility
    if not test.admissible:
        notice(
            f"T1 is not admissible: it breaks {test.broken}. It must exceed {test.least_t1:.3g}."
        )
    emit_json(
        {
            "risk": {f"stage{number}": risk for number, risk in enumerate(flow.risk, start=1)},
            "margin": flow.margin,
            "separation": flow.separation,
            "outcome": flow.outcome,
            "admissible": test.admissible,
            "broken_condition": test.broken,
            "times": [float(stage.times[-1]) for stage in flow.stages],
        }
    )
