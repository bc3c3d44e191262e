"""Bytes to text, for files saved by editors, shells and spreadsheets on any system."""

import codecs

from twoheads.errors import InputError

_MARKS = (  # UTF-32 comes first, because its little-endian mark starts with that of UTF-16
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_CONTAINERS = (
    (b"PK\x03\x04", "a spreadsheet or a zip archive; save it as CSV, or unpack it"),
    (b"\xd0\xcf\x11\xe0", "an Excel or Word file; save it as CSV or plain text"),
    (b"\x1f\x8b", "compressed with gzip; unpack it first"),
    (b"\xfd7zXZ", "compressed with xz; unpack it first"),
    (b"%PDF-", "a PDF; give a plain text file"),
)
_CONTROLS = frozenset(map(chr, range(32))) - frozenset("\t\n\v\f\r\x1a\x1b")
_BINARY = "The input is binary, not text; save it as plain text in UTF-8."


def encoding_of(start: bytes) -> str:
    """The encoding of a file that starts with these bytes, which may end inside a character."""
    for magic, kind in _CONTAINERS:
        if start.startswith(magic):
            raise InputError(f"The input is binary: it is {kind}.")
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    if b"\0" in start:
        # In UTF-16, each digit, space, comma and line end has a zero byte, always on the same side.
        even, odd = start[0::2].count(0), start[1::2].count(0)
        if min(even, odd) * 2 >= max(even, odd) or max(even, odd) * 50 < len(start):
            raise InputError(_BINARY)
        return "utf-16-be" if even > odd else "utf-16-le"
    try:
        codecs.getincrementaldecoder("utf-8")().decode(start)
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8"


def check_text(text: str) -> str:
    """Return the text, unless it holds control characters that no text file has."""
    if any(control in text for control in _CONTROLS):
        raise InputError(_BINARY)
    return text


def decode(data: bytes) -> str:
    r"""Read UTF-8, UTF-16 (each with or without a byte-order mark) or Windows-1252.

    Line ends are left as they are. Binary data raises `InputError`.

    >>> decode("café".encode("utf-16-le")), decode(b"caf\xe9"), decode(b"\xef\xbb\xbf0110")
    ('café', 'café', '0110')
    """
    encoding = encoding_of(data)
    # A last byte such as that of "café" in Windows-1252 looks like the start of a UTF-8 character.
    for attempt in (encoding, "cp1252") if encoding == "utf-8" else (encoding,):
        try:
            return check_text(data.decode(attempt))
        except UnicodeDecodeError:
            continue
    raise InputError("The input is binary, or text in an unknown encoding; save it as UTF-8.")
