import io
import json
import xml.etree.ElementTree as ET
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from twoheads.errors import InputError
from twoheads.selection import read_graph, report
from twoheads.selection.constructions import one_head
from twoheads.selection.graphs import Graph, complete, cycle, random_graph
from twoheads.selection.report import analyse

EXAMPLES = Path(__file__).parents[2] / "data" / "graphs"
GAME = EXAMPLES / "rock-paper-scissors.csv"
AWKWARD = ["$x^$", "<b>", "[red]", "=1+1"]


def edge_list(graph):
    return "".join(f"{graph.labels[u]},{graph.labels[v]}\n" for u, v in graph.arcs)


def test_rock_paper_scissors(cli):
    result = cli("graph", GAME, "--json")
    facts = json.loads(result.out)
    assert result.code == 0
    assert (facts["vertices"], facts["arcs"], facts["acyclic"]) == (3, 3, False)
    assert facts["cycle"] == ["rock", "scissors", "paper"]
    assert facts["feedback_arcs"] == {"lower": 1, "upper": 1}
    assert facts["one_head_ceiling"] == pytest.approx(5 / 6)
    assert facts["one_head_accuracy"] == pytest.approx(5 / 6)
    assert (facts["two_head_accuracy"], facts["inputs_scored"], facts["sampled"]) == (1, 6, False)
    assert "header" in result.err


def test_the_order_turns_exactly_the_listed_arcs_backwards(cli):
    facts = json.loads(cli("graph", EXAMPLES / "league.graphml", "--json").out)
    league, place = nx.read_graphml(EXAMPLES / "league.graphml"), facts["order"].index
    backward = [[u, v] for u, v in league.edges if place(u) > place(v)]
    assert sorted(backward) == sorted(facts["backward_arcs"])
    assert len(backward) == facts["feedback_arcs"]["upper"] == 3


def test_the_text_says_whether_one_head_is_enough(cli):
    assert "can solve it" in cli("graph", EXAMPLES / "breakfast.txt").out
    text = cli("graph", GAME).out
    assert "cannot solve it" in text
    assert "rock → scissors → paper → rock" in text


def test_standard_input_and_the_flags_for_edge_lists(cli):
    data = GAME.read_text().encode("utf-16")
    assert cli("graph", "-", input=data).out == cli("graph", GAME).out
    assert json.loads(cli("graph", "--no-header", "--json", input=data).out)["arcs"] == 4
    flags = ["--columns", "loser", "winner", "--delimiter", "comma", "--json"]
    assert json.loads(cli("graph", GAME, *flags).out)["cycle"] == ["scissors", "rock", "paper"]


def test_accuracy_is_measured_and_not_derived(monkeypatch):
    monkeypatch.setattr(report, "one_head", lambda order: one_head(order[::-1]))
    assert analyse(cycle(5)).one_head_accuracy == pytest.approx(6 / 10)


def test_a_bracket_is_labelled_and_the_ceiling_comes_from_its_lower_end(cli):
    data = edge_list(random_graph(100, 1500))
    result = cli("graph", "-", "--seconds", 0.05, "--json", input=data)
    facts = json.loads(result.out)
    lower, upper = facts["feedback_arcs"]["lower"], facts["feedback_arcs"]["upper"]
    assert lower < upper
    assert facts["one_head_ceiling"] == pytest.approx(1 - lower / 3000)
    assert facts["one_head_accuracy"] == pytest.approx(1 - upper / 3000)
    assert "--seconds" in result.err
    assert "a bracket" in cli("graph", "-", "--seconds", 0.05, input=data).out


def test_a_large_graph_is_scored_on_a_labelled_seeded_sample(cli, monkeypatch):
    monkeypatch.setattr(report, "SCORING", 1e6)
    graph = random_graph(20, 300)
    first, again, other = (analyse(graph, seed=seed) for seed in (0, 0, 1))
    assert 0 < first.inputs_scored < 600
    assert first.one_head_accuracy == again.one_head_accuracy != other.one_head_accuracy
    assert first.one_head_accuracy == pytest.approx(first.one_head_ceiling, abs=0.1)
    result = cli("graph", "-", input=edge_list(graph))
    assert f"sample of {first.inputs_scored} of the 600 inputs" in result.out


def test_a_sampled_accuracy_has_an_interval_that_holds_the_true_one(cli, monkeypatch):
    graph = Graph(tuple("abcdefghijklmnop"), complete(16).arcs)
    whole = analyse(graph)
    assert whole.one_head_accuracy == 0.75 and whole.to_dict()["one_head_interval"] is None
    assert "interval" not in repr(whole)
    monkeypatch.setattr(report, "SCORING", 1e6)
    monkeypatch.setattr(report, "minimum_feedback_arcs", lambda *_: whole.feedback_arcs)
    samples = [analyse(graph, seed=seed) for seed in range(40)]
    assert any(each.one_head_accuracy > each.one_head_ceiling for each in samples)
    low, high = np.transpose([each.one_head_interval for each in samples])
    assert np.mean((low < 0.75) & (high > 0.75)) >= 0.95 and (high - low).max() < 0.17
    # If n arcs in a row are right, a share under 0.0125^(1/n) is ruled out.
    facts = json.loads(cli("graph", "-", "--json", input=edge_list(graph)).out)
    assert facts["two_head_interval"] == pytest.approx([0.0125 ** (2 / facts["inputs_scored"]), 1])
    assert f"(95% interval {low[0]:.2%} to {high[0]:.2%})" in repr(samples[0])


def test_a_near_miss_is_not_rounded_up_to_perfect():
    assert report._percent(1 - 1 / 250_000) == "99.9996%"


def test_trained_models_keep_to_the_ceiling(cli, tmp_path):
    result = cli("graph", GAME, "--train", "--steps", 150, "--json", "--plot", tmp_path / "g.png")
    facts = json.loads(result.out)
    assert facts["one_head_trained"]["seeds"] == list(range(8))
    assert result.err.count("Training: [####################] 100%") == 2
    assert max(facts["one_head_trained"]["best"]) == pytest.approx(5 / 6)
    assert max(facts["two_head_trained"]["final"]) == 1
    assert (tmp_path / "g.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("more", [0, 10, 40])  # arrows, a matrix with names, one without
def test_labels_stay_text(more, cli, tmp_path):
    labels = (*AWKWARD, "\x1b[2J東", *map(str, range(more)))
    graph = Graph(labels, cycle(len(labels)).arcs)
    result = cli("graph", "-", "--plot", tmp_path / "g.svg", input=edge_list(graph))
    assert result.code == 0
    assert " → ".join(AWKWARD) in result.out
    assert "\x1b" not in result.out
    ET.parse(tmp_path / "g.svg")
    found = analyse(graph)
    assert "<code>$x^$ → &lt;b&gt; → [red]" in found._repr_html_()
    left = found.plot().axes[0]
    drawn = {text.get_text() for text in (*left.texts, *left.get_yticklabels())}
    assert (set(AWKWARD) <= drawn) == (more < 40)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.csv"], "no such file"),
        ([EXAMPLES], "directory"),
        ([GAME, "--seconds", "0"], "--seconds"),
        ([GAME, "--seconds", "nan"], "--seconds"),
        ([GAME, "--steps", "0"], "--steps"),
        ([GAME, "--seed", "-1"], "--seed"),
        ([GAME, "--plot", "g.txt"], ".png"),
        ([GAME, "--plot", EXAMPLES / "g.png"], "published book"),
        ([GAME, "--delimiter", "pipe"], "semicolon"),
        ([GAME, "--columns", "1", "1"], "different"),
        (["-"], "Line 4"),
    ],
)
def test_bad_input_gets_one_line(arguments, cause, cli):
    result = cli("graph", *arguments, "--json", input="from,to\na,b\na,b\nc\n")
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err


def test_a_message_is_spelled_for_its_reader_and_never_rewrites_a_label(cli):
    text = "1,--header,b\n2,b,--header\n"
    assert "give --columns 2 3 for '--header' to 'b'" in cli("graph", input=text).err
    with pytest.raises(InputError, match=r"give columns=\(2, 3\) for '--header' to 'b'"):
        read_graph(io.StringIO(text))
    assert "--no-header" in cli("graph", GAME).err


def test_a_plot_replaces_only_its_own_unedited_file_and_is_checked_first(
    cli, tmp_path, monkeypatch
):
    picture = tmp_path / "g.svg"
    assert [cli("graph", GAME, "--plot", picture).code for _ in range(2)] == [0, 0]
    picture.write_text(edited := picture.read_text() + "<!-- mine -->")
    monkeypatch.delattr(report, "minimum_feedback_arcs")  # so no work can start
    result = cli("graph", GAME, "--train", "--plot", picture)
    assert (result.code, "would be lost" in result.err, picture.read_text()) == (2, True, edited)
    result = cli("graph", GAME, "--train", "--plot", picture / "g.png")
    assert (result.code, "Cannot write into" in result.err) == (2, True)


def test_what_is_too_large_is_refused_before_any_work(monkeypatch):
    monkeypatch.delattr(report, "minimum_feedback_arcs")
    with pytest.raises(InputError, match="too large to train"):
        analyse(cycle(3000), train=True)
    with pytest.raises(InputError, match="5,000"):
        analyse(cycle(5001))
