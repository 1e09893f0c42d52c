"""What `pfe inspect` shows. Nothing here decodes a point, so it is quick for any file."""

from collections.abc import Iterator

from pfe_framework.plugin import Header, Reader, show_fields

from .ciphertext import PROOF_FIELD, Ciphertext, LockTerms
from .keys import KEY_BYTES, PublicKey, Signature
from .quicknet import Round

_MOST_ROWS, _MOST_TAG_BYTES = 20, 200
Rows = Iterator[tuple[str, str]]


def _tag_rows(tag: bytes) -> Rows:
    """Shows a tag as text if it is printable, and in hex unless it is also ASCII.

    Outside ASCII, a printable character can be invisible, or look like another.
    """
    shown = tag[:_MOST_TAG_BYTES]
    more = f"... ({len(tag):,} bytes in all)" if shown != tag else ""
    text = shown.decode(errors="replace")
    is_text = text and text.isprintable() and text == text.strip() and "\ufffd" not in text
    if is_text:
        yield "tag", text + more
    if not (is_text and text.isascii()):
        yield "tag, in hex", (shown.hex() or "(empty)") + more


def _rest_row(name: str, count: int, attribute: str) -> Rows:
    if count > _MOST_ROWS:
        yield name, f"and {count - _MOST_ROWS:,} more; pfe.load(FILE).{attribute} has them all"


def of_header(header: Header) -> Rows:
    yield from show_fields(header, ("n", "threshold", "length"))
    if "label" in header:
        yield "label", header.text("label")
    if header.text("kind") == Ciphertext.kind:
        yield "proof", "yes; pfe swe verify checks it" if PROOF_FIELD in header else "no"
    if header.text("kind") == Signature.kind:
        yield from _tag_rows(header.raw("tag"))
        yield "key", header.raw("key", KEY_BYTES).hex()


def of_terms(terms: LockTerms) -> Rows:
    """Keys are shown whole, since another key can be made to match the first digits of one."""
    if terms.round:
        yield "beacon", terms.round.url
    elif Round._labelled(terms.label or ""):
        yield "beacon", "none; despite its label, it is not locked to that round"
    tags = list(dict.fromkeys(terms.tags))
    for tag in tags[:_MOST_ROWS]:
        yield from _tag_rows(tag)
    yield from _rest_row("tags", len(tags), "tag")
    yield from ((f"key {j}", key.hex()) for j, key in enumerate(terms.keys[:_MOST_ROWS]))
    yield from _rest_row("keys", len(terms.keys), "keys")


def of_body(reader: Reader) -> Rows:
    kind = reader.header.text("kind")
    if kind == PublicKey.kind:
        yield "key", reader.read(KEY_BYTES).hex()
    if kind == Ciphertext.kind:
        yield from of_terms(LockTerms.read(reader))
    reader.skim()
