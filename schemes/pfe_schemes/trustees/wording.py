"""A charter in plain words. Text that others wrote is quoted."""

from collections.abc import Iterator, Sequence

from pfe_framework.plugin import counted

from ..parties.names import quoted
from .charter import Charter

_SHOWN_COLUMNS = 12


def in_words(items: Sequence[str], word: str = "and") -> str:
    """Returns a phrase such as "a, b and c"."""
    *others, last = items
    return f"{', '.join(others)} {word} {last}" if others else last


def all_of(names: Sequence[str]) -> str:
    return in_words(list(map(quoted, names)))


def some_columns(labels: Sequence[str]) -> str:
    """Lists the first few of these labels."""
    more = len(labels) - _SHOWN_COLUMNS
    return in_words([*labels[:_SHOWN_COLUMNS], f"{more:,} more"] if more > 0 else labels)


def _rows(charter: Charter) -> str:
    encoder = charter.encoder
    if encoder is None:
        names = f": {some_columns(list(map(quoted, charter.columns)))}" if charter.columns else ""
        return f"{counted(charter.n, 'number')} each{names}"
    columns = counted(len(encoder.inputs), "column")
    if encoder.columns:
        columns = some_columns(list(map(quoted, encoder.columns)))
    return f"{columns}, through the encoder {encoder.fingerprint.hex()}"


def _trust(charter: Charter) -> str:
    limit = "every trustee is honest"
    if charter.dishonest:
        verb = "is" if charter.dishonest == 1 else "are"
        limit = f"at most {counted(charter.dishonest, 'trustee')} {verb} dishonest"
    return (
        f"{charter.threshold} together can rebuild the master key, and read every row. The rules "
        f"for requests hold while {limit}"
    )


def charter_facts(charter: Charter, you: str | None = None) -> Iterator[tuple[str, str]]:
    """Yields names and values, as `pfe inspect` shows them."""
    if charter.title:
        yield "title", quoted(charter.title)
    names = [quoted(name) + (" (you)" if name == you else "") for name in charter.names]
    yield "trustees", f"{in_words(names)}; any {charter.threshold} can approve a request"
    yield "trust", _trust(charter)
    if charter.purpose == "keys":
        yield "purpose", "keys, each of which opens one score of every row"
    else:
        yield "purpose", "sums over many rows; these trustees never issue a key"
    yield "rows", _rows(charter)
