import json

import pytest

from twoheads.markov import compare
from twoheads.readers.sequence import parse

WEATHER = ["sun", "rain", "sun", "café", "sun", "rain", "sun"]


def answer(cli, *args, **options):
    result = cli("kgram", *args, "--json", **options)
    assert result.code == 0, result.err
    return json.loads(result.out)


@pytest.mark.parametrize("text", ["00100", "0 0 1 0 0", "0,0,1,0,0", " 0, 0,1 ,0;0,\n"])
def test_the_documented_example(cli, text):
    found = answer(cli, text, "--order", "2")
    assert (found["matches"], found["dimension"]) == (1, 15)
    assert found["context"].replace(" ", "") == "00"
    assert found["counted"] == {"0": 0.0, "1": 1.0}
    assert found["transformer"] == pytest.approx(found["counted"], abs=1e-8)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        ", ".join(WEATHER),
        "\t".join(WEATHER) + "\r\n\r\n",
        ";".join(f'"{word}"' for word in WEATHER) + "\r\n",
        "sun rain sun café\nsun rain sun\n",
    ],
)
def test_files_as_people_save_them(cli, tmp_path, text, encoding):
    (tmp_path / "weather").write_bytes(text.encode(encoding))
    found = answer(cli, "--file", str(tmp_path / "weather"), "--order", "1")
    assert found["counted"] == {"café": 1 / 3, "rain": 2 / 3, "sun": 0}


def test_standard_input_and_both_ways_to_split(cli):
    options = ("--file", "-", "--order", "1", "--split")
    assert answer(cli, *options, "words", input="01\n10\n01\n")["counted"] == {"01": 0, "10": 1}
    assert answer(cli, *options, "characters", input="01\n10\n01\n")["matches"] == 2


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("x\n0\n1\n0", "the first too"),
        ("light rain, sun, sun", "double quotes"),
        ("01 10 01", "read their digits"),
        ('"light rain", sun, sun', ""),
    ],
)
def test_a_guess_is_announced(cli, text, note):
    result = cli("kgram", text, "--order", "1")
    assert result.code == 0
    assert note in result.err if note else not result.err


@pytest.mark.parametrize("split", ["auto", "characters"])
def test_fasta_is_read_without_its_header(cli, split):
    fasta = ">GATTACA gene, AT rich\r\nGGATCC\r\ngatcAT\r\n"
    found = answer(cli, "--file", "-", "--order", "2", "--split", split, input=fasta)
    assert (found["length"], found["matches"]) == (12, 2)
    assert found["counted"] == {"A": 0, "C": 1, "G": 0, "T": 0}
    assert answer(cli, "><>\n<>", "--order", "1", "--split", "characters")["length"] == 5


@pytest.mark.parametrize("split", ["auto", "characters"])
@pytest.mark.parametrize(
    "text",
    [
        ">x\nGGATC CGATC\nAT\n",
        ">x\n  1 ggatc cgatc\n 11 at\n",
        ";a remark\n>x\nGGATCCGATC\n;another\nAT\n",
        "Saved from the browser\n\n > x\nGGATCCGATC\n\nAT\n",
    ],
)
def test_fasta_as_people_save_it(text, split):
    assert "".join(parse(text, split).symbols).upper() == "GGATCCGATCAT"


def test_characters_are_all_kept(cli):
    text = " to be, or not; to "
    found = answer(cli, text, "--order", "1", "--split", "characters")
    assert (found["length"], found["counted"]["t"], found["counted"][","]) == (len(text), 0.4, 0)
    options = ("--order", "1", "--split", "characters", "--alphabet", "a, ")
    assert "' '     1.000000" in cli("kgram", "a a", *options).out
    letter = "Dear Bo\n> you wrote\nquite so"  # no FASTA
    assert "".join(parse(letter, "characters").symbols) == letter.replace("\n", "")


@pytest.mark.parametrize("between", ["", " ", "\n"])
@pytest.mark.parametrize(("a", "b"), [("☀️", "🌧️"), ("🇫🇷", "🇫🇮"), ("👩‍💻", "👩"), ("कि", "क")])
def test_a_character_is_what_a_reader_sees_as_one(cli, a, b, between):
    found = answer(cli, between.join([a, b, a, a, b, a]), "--order", "1", "--alphabet", f"{a} {b}")
    assert (found["length"], found["counted"]) == (6, {a: 1 / 3, b: 2 / 3})


def test_no_match_is_null_with_a_notice(cli):
    result = cli("kgram", "0011", "--order", "2", "--json")
    found = json.loads(result.out)
    assert (result.code, found["counted"], found["transformer"]) == (0, None, None)
    assert "never occurred before" in result.err


def test_one_symbol_and_unseen_symbols(cli):
    assert answer(cli, "aaa", "--order", "1")["counted"] == {"a": 1}
    assert answer(cli, "aaa", "--order", "1", "--alphabet", "ab")["counted"] == {"a": 1, "b": 0}


@pytest.mark.parametrize(
    ("sun", "rain"), [("☀️", "🌧️"), ("🇫🇷", "🇩🇪"), ("👍🏽", "👨‍👩‍👧"), ("x̂", "x")]
)
def test_a_character_may_span_code_points(cli, sun, rain):
    text, law = sun + rain + sun + sun + rain + sun, {sun: 1 / 3, rain: 2 / 3}
    assert answer(cli, text, "--order", "1")["counted"] == compare(text, 1).counted == law


@pytest.mark.parametrize(
    ("kind", "width"), [("two-heads", 15), ("attention-only", 9), ("no-relu", 10)]
)
def test_each_kind_gives_the_count(cli, kind, width):
    found = answer(cli, "00100", "--order", "2", "--kind", kind)
    assert found["dimension"] == width
    assert found["transformer"] == pytest.approx({"0": 0, "1": 1}, abs=1e-8)


def test_a_high_order_is_sent_to_the_kind_that_can(cli):
    args = ("0" * 40 + "1" + "0" * 40, "--order", "40")
    assert "'attention-only'" in cli("kgram", *args).err
    found = answer(cli, *args, "--kind", "attention-only")
    assert found["transformer"] == pytest.approx({"0": 0, "1": 1}, abs=1e-8)


@pytest.mark.parametrize(("text", "alpha", "one"), [("00100", "0.5", 0.75), ("0011", "1", 0.5)])
def test_add_alpha_answers_with_or_without_a_match(cli, text, alpha, one):
    result = cli("kgram", text, "--order", "2", "--kind", "add-one", "--alpha", alpha, "--json")
    found = json.loads(result.out)
    assert found["counted"] == {"0": 1 - one, "1": one} and not result.err
    assert found["transformer"] == pytest.approx(found["counted"], abs=1e-8)


def test_symbols_stay_text(cli):
    out = cli("kgram", "[red] \x1b[2J [red]", "--order", "1").out
    assert "[red]" in out and "\x1b" not in out
    assert "<b>" not in compare(["<b>", "x", "<b>"], 1)._repr_html_()


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["01", "--order", "2"], "too short"),
        (["01" * 2049, "--order", "2"], "too long"),
        (["01" * 20, "--order", "13"], "precision"),
        (["0120", "--order", "1", "--alphabet", "01"], "outside the alphabet"),
        ([" ".join(map(str, range(129))), "--order", "1", "--split", "words"], "at most 128"),
        ([" , ", "--order", "1"], "empty"),
        (["010", "--order", "1", "--kind", "attention"], "attention-only"),
        (["010", "--order", "1", "--alpha", "2"], "alpha is for 'add-one'"),
        (["010", "--order", "1", "--kind", "add-one", "--alpha", "nan"], "alpha must be"),
        (["aaa", "--order", "1", "--kind", "add-one"], "two symbols or more"),
        (["010", "--order", "0"], "order must be"),
        (["--order", "1"], "either a sequence or --file"),
        (["--file", "no-such-file", "--order", "1"], "Cannot read"),
        ([">one\nACGT\n>two\nACGT", "--order", "1"], "2 sequences"),
        (["0101\n0110", "--order", "1"], "--split"),
        (["My data\n0,1,0,1", "--order", "1"], "title or a header"),
    ],
)
def test_bad_input_gets_one_line(cli, args, cause):
    result = cli("kgram", *args)
    assert (result.code, result.out) == (2, "")
    assert cause in result.err and len(result.err.strip().splitlines()) == 1
