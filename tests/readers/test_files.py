import io
import itertools
import json

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twoheads.errors import InputError
from twoheads.readers import collect
from twoheads.readers.graph import load
from twoheads.selection import Graph, read_graph
from twoheads.selection.graphs import random_graph

CLEAN = "a,b\nb,c\nc,a\nc,d\n"
ARCS = [("a", "b"), ("b", "c"), ("c", "a"), ("c", "d")]
GRAPHML = '<graphml><graph edgedefault="directed">{}</graph></graphml>'
GML = 'graph [ directed 1 node [ id 0 label "a" ] node [ id 1 label "b" ] {} ]'
GML_ARC = "edge [ source 0 target 1 ] "


def read(content, **options):
    """The labelled arcs, and the notices as one string."""
    data = content.encode() if isinstance(content, str) else content
    *parts, notices = load(io.BytesIO(data), **options)
    graph = Graph(*parts)
    return [(graph.labels[u], graph.labels[v]) for u, v in graph.arcs], " ".join(notices)


def rows(template):
    return "".join(template.format(u, v, i=i) + "\n" for i, (u, v) in enumerate(ARCS))


@pytest.mark.parametrize(
    ("content", "notice"),
    [
        *((CLEAN.replace(",", d), "") for d in (",", ";", "\t", " ", "   ", " , ", " \t")),
        *((CLEAN.replace("\n", end), "") for end in ("\r\n", "\r", "\n\n", "\n,,\n", ",\n")),
        *((CLEAN.encode(e), "") for e in ("utf-8-sig", "utf-16", "utf-32")),
        (CLEAN.replace(",", "\t\t"), ""),
        ("a\tb\nb c\nc\ta\nc\td\n", ""),
        ("# one, two\n% three four\n" + CLEAN + "  # end", ""),
        ("sep=;\n" + CLEAN.replace(",", ";"), ""),
        (rows('"{}","{}"'), ""),
        (rows(' "{}" ; "{}" '), ""),
        (rows("'{}' '{}'"), ""),
        (rows("\xa0{},{}\xa0"), ""),
        (rows(",{},{}"), ""),
        (rows("{} {} # why, and how"), ""),
        (rows("{},{} # why"), "comment"),
        (rows("{} {} {{'weight': 1, 'kind': 'x'}}"), ""),
        (rows("{},{},{i}.5"), "Ignored"),
        (rows("{};{};{i},5"), "Ignored"),
        (rows("{} {} {i},5"), "Ignored"),
        (rows("{} {}\t{i}"), "Ignored"),
        (rows("{} {}\t2020-01-1{i}"), "Ignored"),
        ("level_0,level_1,0\n" + rows("{},{},1{i}"), "as a header"),
        (CLEAN.replace("c,a", "c,a,7"), "Ignored"),
        ("source,target\n" + CLEAN, "as a header"),
        ("Jäger,Beute\n" + CLEAN, "as a header"),
        ("x,y,weight\n" + rows("{},{},1{i}"), "as a header"),
        ("FromNodeId ToNodeId\n" + rows("{} {}"), "as a header"),
        ("to,from\n" + rows("{1},{0}"), "'from' to 'to'"),
        ("id,Source,Target\n" + rows("{i},{},{}"), "'Source' to 'Target'"),
        (",first,second\n" + rows("{i},{},{}"), "'first' to 'second'"),
        ('"from" "to"\n"1" a b\n"2" b c\n"3" c a\n"4" c d\n', "as a header"),
        ("from,to,note\n" + rows('{},{},"one, ""two""\n# three"'), "as a header"),
        ("from,to\na,b\nb,c\nfrom,to\nc,a\nc,d\n", "repeat"),
        ("起点,终点\n" + CLEAN, "as a header"),
        ("A, b, c\nfrom,to\n" + CLEAN, "title"),
        ("a, b, c\n\n" + CLEAN, "title"),
        ("My graph\n" + CLEAN, "title"),
        ("My graph,,\n,,\nfrom,to,\n" + rows("{},{},"), "title"),
        ("Results, 2024\nExported today\n\nfrom,to\n" + CLEAN, "lines 1-2"),
        ("Results, 2024\nparent,child\n" + CLEAN, "title"),
        ("My graph\nhunter,hunted\n" + CLEAN, "title"),
        (":START_ID(P),role,:END_ID(P),:TYPE\n" + rows("{},cook,{},KNOWS"), "as a header"),
        ("from,to,note\n" + rows("{},{},undirected funds"), "as a header"),
        ("source,to,from\n" + rows("survey,{1},{0}"), "'from' to 'to'"),
        ("source,target,key\n" + rows("{},{},{i}"), "as a header"),  # this zero is no weight
        ("From here to there\n" + rows("{} {}"), "title"),
        ("One\nTwo\nThree\nFour\nFive\n" + CLEAN, "lines 1-5"),
        (CLEAN + "a,b\na,b\nb,c\n", "Merged 3 duplicate arcs"),
        (CLEAN + "d,d\n", "Dropped 1 loop"),
        (CLEAN + "#d,a\n", "line 5 as a comment"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(content, notice):
    arcs, notices = read(content)
    assert arcs == ARCS
    assert notice in notices if notice else not notices


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize(
    "labels",
    [
        ["007", "7", "7.0"],
        ["NA", "null", "nan"],
        ["New York", "San Luis Obispo", "York"],
        ["東京", "القاهرة", "Αθήνα"],
        ["<b>", "$x^$", "=1+1"],
        ["[red]", "{x}", "C#"],
        ["[[page]]", "50%", "a & b"],
        ["u", "v", "w"],
        ["source", "sink", "middle"],
        ["graph", "O'Hara", '5" disk'],
    ],
)
def test_labels_are_text(labels, delimiter):
    arcs = list(itertools.pairwise([*labels, labels[0]]))
    assert read("\n".join(map(delimiter.join, arcs))) == (arcs, "")


def test_tabs_beat_the_spaces_inside_labels():
    arcs = [("New York", "Los Angeles"), ("New York", "Oslo"), ("York", "Rome")]
    assert read("\n".join(map("\t".join, arcs)))[0] == arcs


def test_one_arc_or_two_are_enough():
    assert read("a,b\nb,a")[0] == [("a", "b"), ("b", "a")]
    assert read("a,b") == read("a b") == ([("a", "b")], "")


def test_commas_in_labels_do_not_hide_the_delimiter():
    assert read("Doe, J;Roe, K\nRoe, K;Doe, J\n")[0] == [("Doe, J", "Roe, K"), ("Roe, K", "Doe, J")]


def test_aligned_columns_keep_the_spaces_in_their_labels():
    arcs, _ = read("New York  San Jose\nSan Jose  Rome\nRome      New York\n")
    assert arcs == [("New York", "San Jose"), ("San Jose", "Rome"), ("Rome", "New York")]


def test_flags_override_the_guesses():
    assert read("from,to\n" + CLEAN, header=False) == ([("from", "to"), *ARCS], "")
    assert read("d,a\n" + CLEAN, header=True) == (ARCS, "")
    assert read("a;b,c;d\n", delimiter="comma") == ([("a;b", "c;d")], "")
    assert read(rows("{} -> {}"), columns=(1, 3)) == (ARCS, "")
    assert read("s,p,o\n" + rows("{},likes,{}"), columns=("s", "o")) == (ARCS, "")
    with pytest.raises(InputError, match="No column is called 'x'"):
        read(CLEAN, columns=("x", "y"))


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("8,9\n1,2\n2,3\n3,1\n", ("8", "9")),
        ("v8,v9\nv1,v2\nv2,v10\n", ("v8", "v9")),
        ("OSL,LIM\nFCO,JFK\nJFK,SFO\n", ("OSL", "LIM")),
        ("ant,bee,5\nhare,owl,4\nwolf,owl,1\n", ("ant", "bee")),
        ("home,away,for,against\nAsh,Elm,0,1\nElm,Ash,2,0\n", ("Ash", "Elm")),  # no melted matrix
        ("0,1\nhare,owl\nwolf,owl\n", ("hare", "owl")),  # pandas numbers its columns
        (",0,1\n0,0,1\n1,1,2\n", ("0", "1")),  # and here an arc reads like that header
        ("3 4\n0 1\n1 2\n2 0\n0 2\n", ("0", "1")),  # the numbers of vertices and arcs
    ],
)
def test_the_first_arc_is_found(content, first):
    assert read(content)[0][0] == first


@pytest.mark.parametrize(
    ("content", "setting", "first", "count"),
    [
        ("ant,bee\nhare,owl\nwolf,elk\n", {"header": False}, ("ant", "bee"), 3),
        ("4 3\n1 2\n2 3\n3 4\n", {"header": True}, ("1", "2"), 3),
        ("a;x,1\na;y,2\n", {"delimiter": "semicolon"}, ("a", "x,1"), 2),
        ("ann,cook,inn\nann,host,pub\n", {"columns": (1, 2)}, ("ann", "cook"), 2),
        ("G1,Rome,7,8\nG2,Pisa,8,9\n", {"columns": (3, 4)}, ("7", "8"), 2),
        ("id,p,q\n1,0,1\n2,1,2\n3,2,3\n", {"columns": (2, 3)}, ("0", "1"), 3),
        ("1,4,5\n1,5,6\n2,6,4\n2,4,6\n", {"columns": (2, 3)}, ("4", "5"), 4),
        (rows("G{i},Rome," + "2.5," * 20 + "{},{}"), {"columns": (23, 24)}, ("a", "b"), 4),
        ("from,to,Freq\na,b,2\nb,c,0.0\n", {"columns": (1, 2)}, ("a", "b"), 2),
        ("a,b,1\nb,a,0\na,c,0\nc,a,1\n", {"columns": (1, 2)}, ("a", "b"), 4),
    ],
)
def test_two_readings_are_refused_with_the_setting_that_settles_it(content, setting, first, count):
    with pytest.raises(InputError) as refusal:
        read(content)
    assert all(f"{name}={value!r}" in str(refusal.value) for name, value in setting.items())
    arcs, _ = read(content, **setting)
    assert (arcs[0], len(arcs)) == (first, count)


def test_a_large_file_is_read_across_its_pieces_with_progress(capsys):
    note = "x" * 1000
    text = "".join(f'{i % 50},{i % 50 + 1},"{note}\r\n#{note}"\r\n' for i in range(5000))
    arcs, notices = read("from,to,note\r\n" + text)
    assert (len(arcs), "Merged 4,950" in notices) == (50, True)
    assert "Reading" in capsys.readouterr().err
    with pytest.raises(InputError, match="Line 1002"):
        read("from,to,note\r\n" + text[: text.index("\n0,1", 1_000_000)] + "\nbroken\n")


def test_python_gets_warnings_in_its_own_words(tmp_path):
    (tmp_path / "g.csv").write_text("from,to\n" + CLEAN)
    with pytest.warns(UserWarning, match="header=False"):
        assert read_graph(tmp_path / "g.csv").labels == ("a", "b", "c", "d")
    with pytest.raises(InputError, match="no such file"):
        read_graph(tmp_path / "missing.csv")


def test_windows_1252_is_found_at_any_depth():
    arcs, notices = read(("a,b\n" * 2_000 + "b,café").encode("cp1252"))
    assert arcs == [("a", "b"), ("b", "café")]
    assert "Windows-1252" in notices


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        ("# nothing\n", "empty"),
        ("source,target\n", "no arcs"),
        ("a,a\n", "only loops"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        (b"PK\x03\x04....", "spreadsheet"),
        ("é,a\n".encode() + "a,é\n".encode("cp1252"), "UTF-8"),
        ("a,b\n\nc\nb,c\n", "Line 3"),
        ("a,b\nb,\nb,c\n", "Line 2"),
        ("a,b\nb;c\nc,a\n", "Line 2"),
        ("a\tb\t1\nb\t\t1\nc\ta\t1\n", "Line 2"),
        ("a\n" + CLEAN, "Line 1"),
        ("a b\n" + CLEAN, "Line 1"),
        ("a,b\n" * 300 + "c\n", "Line 301"),
        ('a,b\n"b,c\nc,a\n', "Line 2: a quote"),
        ('a,b\n"b,c\n"c",a\n', "Line 2: a quote"),
        (CLEAN + "Washington, DC,a\n", "Line 5 has 3 fields"),
        ("Rome Oslo\nOslo Lima\nNew York Rome\n", "Line 3 has 3 fields"),
        ("a,#b\n#b,c\n", "Line 2 starts with the vertex '#b'"),
        ("0 1 0\n0 0 1\n1 0 0\n", "adjacency matrix"),
        ("0,2.5,0\n0,0,7\n3,0,0\n", "adjacency matrix"),
        (",a,b\na,0,1\nb,1,0\n", "adjacency matrix"),
        ("x,a,b,c\na,,1,\nb,,,1\nc,1,,\n", "adjacency matrix"),
        (",0,1,2\n0,0,1,0\n1,0,0,1\n2,1,0,0\n", "adjacency matrix"),
        ("a b c\na 0 1 0\nb 0 0 1\nc 1 0 0\n", "adjacency matrix"),
        ("a,b,c\n0,1,0\n0,0,1\n1,0,0\n", "adjacency matrix"),
        ("a,0,1,0\nb,0,0,1\nc,1,0,0\n", "adjacency matrix"),
        pytest.param(("0 3 " * 150 + "\n") * 300, "adjacency matrix", id="large matrix"),
        ("%%MatrixMarket matrix coordinate\n2 2 1\n1 2 1\n", "adjacency matrix"),
        ("1 2 3\n2 3\n3 1\n", "Line 1 has 3 fields"),
        ("digraph G {\na -> b\n}\n", "DOT"),
        (rows("{} -> {}"), "columns=(1, 3)"),
        ("4 8 0\n2 3\n3 4\n4 1\n1 2\n", "Adjacency lists"),  # as METIS and PACE write them
        ("3 6\n2 3\n3 1\n1 2\n", "Adjacency lists"),
        ("3 4 0\n2 3\n3\n1\n", "Line 3"),
        ("1,2,3\n2,3,\n3,1,\n", "adjacency list"),
        ("a: b\nb: c\n", "adjacency list"),
        ("source,weight,day\na,1.5,2024-01-02\n", "a weight"),
        ("a,b" + ",x" * 99, "100 columns"),
        ("Results, 2024\nhunter,hunted\n" + CLEAN, "start a title with #"),
        ("# Undirected graph: g.txt\n1 2\n", "undirected"),
        ("% sym unweighted\n1 2\n", "undirected"),
        ("Source,Target,Type\na,b,Undirected\n", "undirected"),
        (GRAPHML.format('<edge source="a" target="b" directed="false"/>'), "undirected"),
        (GRAPHML.format('\n<edge source="a"/>'), "Line 2: the edge has no target"),
        (GRAPHML.format("\n\n<edge"), "Line 3: broken XML"),
        (GRAPHML.format("</graph><graph>"), "second graph"),
        (GRAPHML.format("<hyperedge/>"), "hyperedge"),
        ('<!DOCTYPE g [<!ENTITY e "x">]>' + GRAPHML.format('<node id="&e;"/>'), "entities"),
        ('<?xml version="1.0"?><gexf/>', "not GraphML"),
        (GML.format("edge [ source 0 target 2 ]"), "'2'"),
        (GML.format("\nedge [ source 0 ]"), "Line 2: the edge has no target"),
        (GML.format("\rnode [ id 0 ]"), "Line 2: the node '0' is declared twice"),
        (b'<?xml version="1.0" encoding="Shift_JIS"?><graphml id="\x93\x8c"/>', "use UTF-8"),
        (GML.format(GML_ARC)[:-1], "ends before"),
        ('{"nodes": [{"id": 1}, {"id": "1"}], "edges": []}', "twice"),
        ('{"edges": [\n{"source": "a"}]}', 'Edge 1 of the JSON has no "target"'),
        ('{"edges": [\n\n{"source": "a", }]}', "Line 3: broken JSON"),
        ('{"a": ["b"]}', "not node-link"),
        ("[[0, 1], [1, 0]]", "matrix"),
        pytest.param('{"a": ' + "[" * 50_000, "nests", id="deep JSON"),
    ],
)
def test_a_refusal_names_the_cause_in_one_line(content, cause):
    with pytest.raises(InputError) as refusal:
        read(content)
    assert cause in str(refusal.value)
    assert "\n" not in str(refusal.value)


WRITERS = {
    "graphml": lambda graph: "\n".join(nx.generate_graphml(graph)),
    "gml": lambda graph: "\n".join(nx.generate_gml(graph)),
    "json": lambda graph: json.dumps(nx.node_link_data(graph, edges="edges"), indent=1),
    "links": lambda graph: json.dumps(nx.node_link_data(graph, edges="links")),
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_what_networkx_writes_is_read_back(write, encoding):
    names = {"0": "007", "1": 'say "x" & <b>', "2": "東京 #1", "3": "[a]"}
    original = nx.relabel_nodes(random_graph(20, 100).to_networkx(), names)
    original.add_node("alone", essay="words " * 6000)
    nx.set_edge_attributes(original, 1.5e-7, "weight")
    *parts, notices = load(io.BytesIO(write(original).encode(encoding)))
    graph = Graph(*parts)
    assert graph.labels == tuple(original)
    assert set(graph.to_networkx().edges) == set(original.edges)
    assert not notices


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_every_format_merges_duplicates_drops_loops_and_needs_direction(write):
    arcs, notices = read(write(nx.MultiDiGraph([*ARCS, ("a", "b"), ("d", "d")])))
    assert (arcs, notices) == (ARCS, "Merged 1 duplicate arc. Dropped 1 loop.")
    with pytest.raises(InputError, match="undirected"):
        read(write(nx.Graph(ARCS)))


def test_dialects():
    assert read('Creator "igraph"\nVersion 1\n' + GML.format(2 * GML_ARC))[0] == [("a", "b")]
    arcs, notices = read(GML.format(GML_ARC).replace('"b"', '"a"'))
    assert arcs == [("0", "1")]
    assert "share a label" in notices
    d3 = {"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 1, "target": 0}]}
    arcs, notices = read(json.dumps(d3))
    assert arcs == [("b", "a")]
    assert "positions" in notices
    latin2 = '<?xml version="1.0" encoding="ISO-8859-2"?><!DOCTYPE graphml SYSTEM "absent.dtd">'
    latin2 += GRAPHML.format('<edge source="Łódź" target="b"/>')
    assert read(latin2.encode("iso-8859-2"))[0] == [("Łódź", "b")]


@pytest.mark.parametrize("write", [*WRITERS.values(), lambda g: "\n".join(nx.generate_edgelist(g))])
def test_the_limits_are_inclusive(write, monkeypatch):
    assert (collect.MAX_VERTICES, collect.MAX_ARCS) == (5_000, 200_000)  # as the manual says
    monkeypatch.setattr(collect, "MAX_VERTICES", 5)
    monkeypatch.setattr(collect, "MAX_ARCS", 6)
    full = [*itertools.pairwise("abcdea"), ("a", "c")]
    assert sorted(read(write(nx.DiGraph(full)))[0]) == sorted(full)
    with pytest.raises(InputError, match="more than 6 arcs"):
        read(write(nx.DiGraph([*full, ("a", "d")])))
    with pytest.raises(InputError, match="more than 5 vertices"):
        read(write(nx.path_graph(6, nx.DiGraph)))


@pytest.mark.parametrize(
    ("start", "filler", "cause"),
    [
        ("a,", "x", "Line 1 has over"),
        ('graph [ a "', "x", "never ends"),
        ('{"a": ', "[[],[],", "5,000,000 commas"),
    ],
)
def test_a_line_or_a_value_has_a_limit(start, filler, cause):
    with pytest.raises(InputError, match=cause):
        read(start + filler * 1_000_001 + '"')


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(["", "from,to\n", "graph [ ", '{"edges": [', "<graphml>"]),
    st.lists(st.sampled_from([*"ab01,;\t \n\n\"'#[]{}:²", "node ", "edge ", "id "]), max_size=30),
)
def test_any_text_gives_a_graph_or_one_line(start, parts):
    try:
        arcs, _ = read(start + "".join(parts))
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert all(tail and head and tail != head for tail, head in arcs)


@pytest.mark.parametrize(
    ("header", "arcs"),
    [
        ("", [("node0", "node1"), ("node2", "node3")]),
        ("", list(zip("acegik", "bdfhjl", strict=True))),
        ("from\tto\n", [("James Taylor", "Acme"), ("Taylor Hall", "Acme"), ("Ann Lee", "Apex")]),
        ("from\tto\n", [("Bora Bora", "Los Angeles"), ("Pago Pago", "San Diego")]),
    ],
)
def test_a_graph_with_two_sides_keeps_every_arc_and_its_whole_labels(header, arcs):
    assert read(header + "".join(f"{u}\t{v}\n" for u, v in arcs))[0] == arcs


def test_an_arc_between_vertices_with_the_headers_names_is_no_repeated_header():
    arcs, _ = read("node1,node2\nnode0,node1\nnode1,node2\n", header=True)
    assert arcs == [("node0", "node1"), ("node1", "node2")]
    assert read(",0,1\n0,0,1\n1,2,3\n2,3,4\n")[0] == [("0", "1"), ("2", "3"), ("3", "4")]
