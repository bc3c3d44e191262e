"""What other programs write gives the graph that was meant, or a line that says how to get it."""

import csv
import io
import itertools
import random
import re

import igraph
import networkx as nx
import pandas as pd
import pytest

from twoheads.errors import InputError
from twoheads.readers import collect
from twoheads.readers.graph import load
from twoheads.selection import read_graph

LABELS = {
    "numbers": list(range(8)),
    "words": ["ant", "bee", "cat", "dog", "elk", "fox", "gnu", "hen"],
    "spaces": [f"{a} {b}" for a, b in zip("ABCDEFGH", "stuvwxyz", strict=True)],
    "numbered": [f"Person {i}" for i in range(8)],
    "mixed": ["São Paulo", "Rome", "El Paso", "東京", "007", "7", "San Luis Obispo", "x-1"],
    "commas": [f"Doe, {initial}" for initial in "ABCDEFGH"],
    "tuples": list(itertools.product(range(2), range(4))),
}
ATTRIBUTES = [
    {},
    {"weight": [2, 1, 3, 1, 5]},
    {"weight": [0.5, 1.25], "count": [1, 2, 2]},
    {"kind": ["likes", "hates"], "day": ["2024-01-02", "2024-02-03"]},
]
CYCLE = [(0, 1), (1, 2), (2, 0)]
SHAPES = [CYCLE, random.Random(0).sample(list(itertools.permutations(range(8), 2)), 20)]
TWO_SIDES = [([(0, 3), (0, 4), (1, 3), (2, 5), (1, 5)], more) for more in ({}, {"weight": [0.5]})]


def table(labels, shape, attributes):
    columns = {"hunter": [labels[u] for u, _ in shape], "hunted": [labels[v] for _, v in shape]}
    for name, values in attributes.items():
        columns[name] = [values[i % len(values)] for i in range(len(shape))]
    return pd.DataFrame(columns)


def arcs(content, **options):
    labels, pairs, _ = load(
        io.StringIO(content) if isinstance(content, str) else content, **options
    )
    return sorted((labels[u], labels[v]) for u, v in pairs)


def meant(frame):
    return sorted(zip(map(str, frame.hunter), map(str, frame.hunted), strict=True))


def networkx(frame, delimiter, data=True):
    graph = nx.from_pandas_edgelist(
        frame, "hunter", "hunted", list(frame.columns[2:]) or None, nx.DiGraph
    )
    return "\n".join(nx.generate_edgelist(graph, delimiter, data))


def write_table(frame):
    """R's layout: quotes, spaces, and a header with no field for the row names."""
    rows = frame.set_axis([str(3 * i + 2) for i in range(len(frame))])
    return rows.to_csv(sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC)


CLEAR = {
    "pandas": lambda frame: frame.to_csv(),
    "no index": lambda frame: frame.to_csv(index=False, sep=";"),
    "no header": lambda frame: frame.to_csv(index=False, header=False),
    "networkx": lambda frame: networkx(frame, "\t"),
    "R": write_table,
}


@pytest.mark.parametrize("write", CLEAR.values(), ids=CLEAR)
@pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
def test_a_clear_export_is_read(write, labels):
    for shape, attributes in [*itertools.product(SHAPES, ATTRIBUTES), *TWO_SIDES]:
        frame = table(labels, shape, attributes)
        assert arcs(write(frame)) == meant(frame)


KEYED = {
    "id": lambda frame: frame.set_axis(frame.index + 1).to_csv(index_label="id"),
    "date": lambda frame: frame.set_axis(["2023-05-06"] * len(frame)).to_csv(header=False),
    "index and id": lambda frame: frame.reset_index(names="id").to_csv(),
}


@pytest.mark.parametrize("write", KEYED.values(), ids=KEYED)
@pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
def test_a_key_in_front_is_refused_with_the_columns_that_read_it(write, labels):
    for shape, attributes in itertools.product(SHAPES, ATTRIBUTES):
        frame = table(labels, shape, attributes)
        with pytest.raises(InputError, match="unclear which columns") as refusal:
            arcs(write(frame))
        columns = re.search(r"columns=\((\d), (\d)\)", str(refusal.value)).groups()
        assert arcs(write(frame), columns=columns) == meant(frame)


@pytest.mark.parametrize("data", [True, False])
@pytest.mark.parametrize("kind", [kind for kind in LABELS if kind != "commas"])
def test_networkx_with_spaces_is_read_unless_they_cut_its_labels(kind, data):
    for shape, attributes in itertools.product(SHAPES, ATTRIBUTES):
        frame = table(LABELS[kind], shape, attributes)
        if kind in ("numbers", "words", "tuples"):
            assert arcs(networkx(frame, " ", data)) == meant(frame)
        else:
            with pytest.raises(InputError, match=r"[Qq]uote|two labels"):
                arcs(networkx(frame, " ", data))


def test_columns_are_judged_on_the_whole_file(monkeypatch):
    hub = "".join(f"hub,n{i},blue,red\n" for i in range(300))
    assert len(arcs("hub,x,red,blue\n" + hub + "n1,hub,red,blue\n")) == 302
    monkeypatch.setattr(collect, "MAX_VERTICES", 10)
    with pytest.raises(InputError, match=r"columns=\(2, 3\)"):  # and not the limit, which ids pass
        arcs(table(LABELS["words"], SHAPES[1], {}).to_csv(header=False))


@pytest.mark.parametrize(
    "content",
    [
        "V1\tV2\n1\ta\tb\n2\tb\tc\n3\tc\ta\n",
        "from to\nx a b\ny b c\nz c a\n",
        ",one,two\nx,a,b\ny,b,c\nz,c,a\n",
        "from,to\na,b,1\nb,c,2\nc,a,3\n",  # one name short, but of the last column
        "My graph\na b 1\nb c 2\nc a 3\n",
        "id,parent,weight\na,b,1\nb,c,2\nc,a,3\n",
        "a, b, {}\nb, c, {}\nc, a, {}\n",
    ],
)
def test_row_names_and_what_looks_like_them(content):
    assert arcs(content) == [("a", "b"), ("b", "c"), ("c", "a")]


def test_sif(tmp_path):
    path = tmp_path / "net.sif"
    path.write_text("big ant\tpd\tbee\tcat\ncat\tpp\tbig ant\ndog\t\t\n")
    assert arcs(path) == [("big ant", "bee"), ("big ant", "cat"), ("cat", "big ant")]
    assert load(path).labels == ("big ant", "bee", "cat", "dog")
    path.write_text("ant pd bee\nbee pd ant\n")
    assert arcs(path) == arcs(path, columns=(1, 3)) == [("ant", "bee"), ("bee", "ant")]
    with pytest.raises(InputError, match=r"columns=\(1, 3\) for 'ant' to 'bee'"):
        read_graph(io.StringIO(path.read_text()))  # with no name, it is just a table
    path.write_text("ant pd bee\nbee ant\n")
    with pytest.raises(InputError, match="Line 2 has two fields"):
        load(path)


def test_igraph(tmp_path, cli):
    game = [("paper", "rock"), ("rock", "R&D <x>"), ("R&D <x>", "paper")]
    graph, path = igraph.Graph.TupleList(game, directed=True), tmp_path / "game"
    graph.es["weight"] = [1, 2, 3]
    graph.write_gml(str(path))
    assert arcs(path) == sorted(game)
    graph.write_graphml(str(path))
    assert arcs(path, labels="name") == sorted(game)
    assert "paper → rock" in cli("graph", path, "--labels", "name").out
    with pytest.warns(UserWarning, match="labels='name'"):
        assert read_graph(path).labels == ("n0", "n1", "n2")
    with pytest.raises(InputError, match=r"attribute 'weight'.*'name'"):
        load(path, labels="weight")
    graph.vs["name"] = ["a", "b", "c"]
    graph.write_ncol(str(path))
    assert arcs(path) == [("a", "b"), ("b", "c"), ("c", "a")]


def test_gml_keys_differ_by_case():
    graph = nx.DiGraph([("a", "b", {"Source": "survey"}), ("b", "a")], Directed="no")
    graph.nodes["a"]["Label"] = "first"
    assert arcs("\n".join(nx.generate_gml(graph))) == [("a", "b"), ("b", "a")]
    loud = "GRAPH [ DIRECTED 1 NODE [ ID 0 ] NODE [ ID 1 ] EDGE [ SOURCE 0 TARGET 1 ] ]"
    assert arcs(loud) == [("0", "1")]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("% bip unweighted\n1 1\n1 2\n2 1\n", {}, "bipartite"),
        ("graph [ directed 1 edge [ source 0 target 1 directed 0 ] ]", {}, "undirected"),
        ("New York El Paso {}\n", {}, "Quote any label"),
        ("Rome New York\nNew York Oslo\nOslo San Jose\nSan Jose Rome\n", {}, "quote any label"),
        ("0 1\n1 2\n", {"columns": (0, 1)}, "numbered from 1"),
        ("a b\n", {"columns": (1, -1)}, "numbered from 1"),
    ],
)
def test_refusals(content, options, cause):
    with pytest.raises(InputError, match=cause):
        read_graph(io.StringIO(content), **options)
