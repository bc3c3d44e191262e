import gzip
import random
from types import SimpleNamespace

import pytest

from twoheads.errors import InputError
from twoheads.readers.text import LEGACY, contents, decode

PLAIN = ["a", "b", "0", "007", "rock", "C#", "<b>", "$x^$", "New York", "coding: cp1252"]
WESTERN = ["café", "Zürich", "SÃO", "é", "Ångström", "€5", "O’Hara", "°", "µm", "ÉCOLE"]
OTHER = ["東京", "布", "Москва", "α", "القاهرة", "☀️", "🌧️", "↑", "Łódź"]


def short_texts(labels):
    """Rows and runs of a few labels, which look nothing like prose."""
    rng = random.Random(0)
    for _ in range(300):
        some = rng.sample(labels, 2) + rng.sample(PLAIN, rng.randrange(4))
        words = rng.choices(some, k=rng.choice([1, 2, 3, 6, 40]))
        yield "".join(word + rng.choice(["", ",", ";", "\t", " ", "\n", "\r\n"]) for word in words)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_unicode_is_never_misread(encoding):
    for text in short_texts(PLAIN + WESTERN + OTHER):
        assert decode(("\ufeff" + text).encode(encoding)) == (text, [])
        assert decode(text.encode()) == (text, [])


def test_windows_1252_is_read_and_announced():
    for text in short_texts(WESTERN):
        assert decode(text.encode("cp1252")) == (text, [] if text.isascii() else [LEGACY])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (bytes(range(256)), "binary"),
        (bytes(50), "binary"),
        (b"\x81\x8d", "unknown encoding"),
        (gzip.compress(b"ab", mtime=0), "archive"),
        ("a,b\n".encode("utf-16-le"), "no byte-order mark"),
        ("東京,大阪".encode("utf-16-be"), "no byte-order mark"),
        ("a,b\n".encode("utf-16")[:-1], "binary"),
        ("é,a\n".encode() + "a,é\n".encode("cp1252"), "mixes"),
        (b"\xef\xbb\xbfcaf\xe9", "mixes"),
    ],
)
def test_what_cannot_be_decoded_is_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        decode(data)


def test_reading_stops_at_the_limit():
    blocks = iter([b"x" * 1000] * 1002)
    with pytest.raises(InputError, match="1 MB; cut it"):
        contents(SimpleNamespace(read=lambda _: next(blocks)), 1, "cut it")
    assert len(list(blocks)) == 1
