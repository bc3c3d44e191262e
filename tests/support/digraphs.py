"""Small digraphs, and their minimum feedback arc sets by trying every order."""

import itertools

import numpy as np

from twoheads.selection import Graph, complete


def all_digraphs(n):
    """Every digraph on ``n`` labelled vertices that has an arc."""
    every = complete(n)
    masks = itertools.product([False, True], repeat=every.m)
    return [Graph(every.labels, every.arcs[list(mask)]) for mask in masks if any(mask)]


def brute_force(graph):
    ranks = np.array(list(itertools.permutations(range(graph.n))))
    return (ranks[:, graph.arcs[:, 0]] > ranks[:, graph.arcs[:, 1]]).sum(axis=1).min()
