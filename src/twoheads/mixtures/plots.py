"""The rows and the marks that several of this part's figures share."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.transforms import Affine2D, Transform

from twoheads.artifact.plots import COLOURS
from twoheads.artifact.seeds import seeds_of
from twoheads.artifact.statistics import Share
from twoheads.artifact.store import Run
from twoheads.mixtures.task import Array

__all__ = [
    "beside",
    "curves",
    "dots",
    "lines",
    "rows",
    "shares",
    "spread",
    "stage_axis",
]

STAGES = ["stage 1", "stage 2", "stage 3 (log time)"]


def rows(
    runs: Iterable[Run],
    *names: str,
    samples: Any = slice(None),
    digits: int = 6,
    **columns: str | Array | Callable[[Run], Array],
) -> pd.DataFrame:
    """A table with the runs' parameters, and a row for each seed and each of its ``samples``.

    ``names`` are arrays of a run. Each other column is such a name, a function of the run, or an
    array along the samples. A seed that two runs share is listed once, and inf is left empty.
    """

    def values(run: Run, column: str | Array | Callable[[Run], Array]) -> Array:
        if isinstance(column, np.ndarray):
            found = column[None]
        else:
            found = run[column] if isinstance(column, str) else column(run)
        found = found[:, None] if found.ndim == 1 else found[:, samples]
        if found.dtype.kind != "f":
            return found
        return np.where(np.isinf(found), np.nan, np.char.mod(f"%.{digits}g", found).astype(float))

    frames, seen = [], set()
    for run in runs:
        setting = {k: v for k, v in run.parameters.items() if k not in ("seed", "seeds")}
        seeds = np.array(seeds_of(run.parameters))
        keys = [(*sorted(setting.items()), seed) for seed in seeds]
        fresh = [key not in seen for key in keys]
        seen.update(keys)
        found = {k: values(run, v) for k, v in (columns | {name: name for name in names}).items()}
        arrays = (
            each[fresh].ravel() for each in np.broadcast_arrays(seeds[:, None], *found.values())
        )
        setting = {k: np.nan if v is None else v for k, v in setting.items()}
        frames.append(pd.DataFrame(setting | dict(zip(["seed", *found], arrays, strict=True))))
    return pd.concat(frames, ignore_index=True)


def lines(
    ax: Any, table: pd.DataFrame, x: str, y: str, label: str, by: Any = "seed", **style: Any
) -> None:
    """One line for each value of the columns ``by``, under one entry in the legend."""
    for number, (_, own) in enumerate(table.dropna(subset=y).groupby(by, sort=False)):
        name = label if number == 0 else f"_{label}"
        ax.plot(own[x], own[y], label=name, **{"linewidth": 1.0, **style})


def beside(ax: Any, factor: float = 1.0, shift: float = 0.0) -> Transform:
    """A transform that moves marks aside in the picture, while their data keeps the real x."""
    return Affine2D().scale(factor, 1).translate(shift, 0) + ax.transData


def dots(ax: Any, table: pd.DataFrame, y: str, label: str, factors: Array, **style: Any) -> None:
    """One mark for each row against a log axis of widths, moved aside by its seed's factor."""
    for number, (seed, own) in enumerate(table.dropna(subset=y).groupby("seed")):
        name, moved = (
            label if number == 0 else f"_{label.lstrip('_')}",
            beside(ax, factors[int(seed)]),
        )
        ax.plot(
            own.width, own[y], label=name, transform=moved, **{"marker": ".", "ls": "", **style}
        )


def stage_axis(ax: Any, table: pd.DataFrame) -> pd.Series:
    """Give each stage an equal part of an axis of total time, and return each row's total time.

    The table has the columns ``stage``, from 1, and ``time``, from the start of that stage.
    """
    durations = table.groupby("stage").time.max().replace(0.0, 1.0).to_numpy()
    edges, part = np.cumsum([0, *durations]), np.linspace(0, 1, 401)[1:]
    within = [np.expm1(part * np.log1p(d)) if n == 2 else part * d for n, d in enumerate(durations)]
    times = np.concatenate([[0], *(edges[:-1, None] + within)])
    places = np.linspace(0, len(durations), len(times))
    scale = (lambda t: np.interp(t, times, places), lambda x: np.interp(x, places, times))
    ax.set_xscale("function", functions=scale)
    ax.set_xticks(edges, [f"{edge:.3g}".replace("e+", "e") for edge in edges])
    ax.set_xticks(scale[1](np.arange(len(durations)) + 0.5), STAGES[: len(durations)], minor=True)
    ax.xaxis.remove_overlapping_locs = False  # at 1e14, every other tick seems to overlap
    ax.tick_params(axis="x", which="minor", length=0)
    if len(durations) > 1:
        ax.axvspan(
            *edges[1:3], color=COLOURS["muted"], alpha=0.12, lw=0, zorder=0, label="_stage 2"
        )
    ax.set_xlim(0, edges[-1])
    return table.time + edges[table.stage.to_numpy(int) - 1]


def curves(ax: Any, x: Array, rows: Array, label: str, **style: Any) -> None:
    """One line for each row, without its padding of inf, under one entry in the legend."""
    for number, row in enumerate(rows):
        kept = np.isfinite(row)
        name = label if number == 0 else f"_{label}"
        ax.plot(x[kept], row[kept], label=name, **{"linewidth": 1.0, **style})


def shares(ax: Any, x: Sequence[float], values: Sequence[Share], **style: Any) -> None:
    """Shares with their 95% intervals."""
    middle, low, high = np.transpose([(each.value, each.low, each.high) for each in values])
    ax.errorbar(x, middle, np.abs([middle - low, high - middle]), fmt="o", linewidth=1, **style)


def spread(centre: float, count: int, factor: float = 1.15) -> Array:
    """Positions side by side on a log axis, so that seeds do not hide each other."""
    return centre * factor ** (np.linspace(-1, 1, count) if count > 1 else np.zeros(count))
