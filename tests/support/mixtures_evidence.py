"""What the tests of Part III's claims share."""

import numpy as np


def by_count(rows, values):
    """A column of a figure's table, as one array for each K."""
    return {count: own.to_numpy() for count, own in values.groupby(rows.components)}


def at(count, name, value):
    """A change that puts this value in every seed of one K."""
    return lambda run: np.where(run.components == count, value, run[name])


def with_control(happened):
    """The facts that D1, D5 or D6 needs, from the ends of the runs in their figure."""

    def from_table(table):
        ends = table.dropna(subset="outcome")
        trained, skipped = ends[ends.attention], ends[~ends.attention]
        return {"runs": by_count(trained, happened(trained)), "control": happened(skipped)}

    return from_table
