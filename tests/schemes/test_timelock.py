"""Timelock's rounds, beacons and commands, in both formats. test_tlock_format.py has the bytes."""

import io
import json
import os
import pickle
import tracemalloc
from datetime import UTC, date, datetime, timedelta, timezone
from pathlib import Path

import pytest

import pfe_framework as pfe
from forging import rewrite
from pfe_schemes.timelock.conformance import ROUND, SIGNATURE
from pfe_schemes.timelock.times import after
from pfe_schemes.witness import quicknet

timelock, swe = pfe.scheme("timelock", backend="blst"), pfe.scheme("swe", backend="blst")
BEACON = {"round": ROUND, "signature": SIGNATURE}
URL = "https://api.drand.sh/52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971/public"
FORMS = pytest.mark.parametrize("form", [{}, {"armor": True}, {"format": "pfe"}], ids=str)
FLAGS = pytest.mark.parametrize("flags", ["--format tlock", "--armor", ""])
STRANGER = bytes(swe.sign(swe.keygen(), b"")).hex()


@FORMS
@pytest.mark.parametrize("size", [0, 1, 2**16 - 1, 2**16, 2**16 + 1, 3 * 2**16])
def test_a_message_comes_back(form, size):
    locked = timelock.encrypt(message := os.urandom(size), round=ROUND, allow_past=True, **form)
    assert timelock.decrypt(BEACON, locked) == message
    assert timelock.round_of(locked).number == ROUND
    assert locked != timelock.encrypt(message, round=ROUND, allow_past=True, **form)


@FORMS
def test_files_report_progress_and_their_round(tmp_path, form):
    plain, locked, opened = (tmp_path / name for name in ("plain", "locked", "opened"))
    plain.write_bytes(message := os.urandom(300_000))
    there, back = [], []
    until = timelock.encrypt_file(
        plain, locked, round=ROUND, allow_past=True, progress=lambda *at: there.append(at), **form
    )
    with locked.open("rb") as file:
        assert timelock.round_of(file) == timelock.round_of(str(locked)) == until
        timelock.decrypt_file(BEACON, file, opened, progress=lambda *at: back.append(at))
    assert (opened.read_bytes(), opened.stat().st_mode & 0o777) == (message, 0o600)
    for reports in (there, back):
        assert len(reports) > 4
        assert reports == sorted(reports)
        assert reports[-1][0] == reports[-1][1]
    assert (until.due, until.url) == (datetime(2023, 8, 23, 15, 15, 33, 0, UTC), f"{URL}/123")
    assert timelock.round_of(timelock.encrypt(b"", round=until, allow_past=True)) == until


@pytest.mark.parametrize("armor", [False, True])
def test_memory_does_not_grow_with_the_file(tmp_path, armor):
    (plain := tmp_path / "plain").write_bytes(bytes(12 << 20))
    tracemalloc.start()
    try:
        timelock.encrypt_file(plain, tmp_path / "locked", round=ROUND, allow_past=True, armor=armor)
        timelock.decrypt_file(BEACON, tmp_path / "locked", tmp_path / "opened")
        assert tracemalloc.get_traced_memory()[1] < 3 << 20
    finally:
        tracemalloc.stop()
    assert (tmp_path / "opened").read_bytes() == plain.read_bytes()


def test_a_beacon_in_any_form():
    locked, text = (
        timelock.encrypt(b"will", round=ROUND, allow_past=True, armor=True),
        json.dumps(BEACON),
    )
    forms = [text, text.encode(), text.encode("utf-16"), text.encode("utf-8-sig"), f"\ufeff{text}"]
    forms += [SIGNATURE, f"0x{SIGNATURE}\n", bytes.fromhex(SIGNATURE), SIGNATURE.encode()]
    forms += [{"signature": SIGNATURE}, BEACON | {"round": 7}, BEACON | {"round": [-1]}]
    assert {timelock.decrypt(form, locked.decode()) for form in forms} == {b"will"}
    assert timelock.round_of(locked.decode()).number == ROUND


@FORMS
@pytest.mark.parametrize(
    ("beacon", "error", "words"),
    [
        (BEACON, pfe.DecryptionError, "this beacon is of the wrong round, 123;"),
        (SIGNATURE, pfe.DecryptionError, "the signature is of the wrong round, or of another"),
        (BEACON | {"round": 124}, pfe.DecryptionError, "names the right round, but"),
        (BEACON | {"round": 5}, pfe.DecryptionError, "wrong round, 5, and is not signed by"),
        ("a" * 192, pfe.DecryptionError, "another chain, such as drand's default"),
        ("a" * 64, pfe.DecryptionError, '"randomness"'),
        ("c0" + "00" * 47, pfe.DecryptionError, "damaged"),
        ("xyz", pfe.InputError, "must be hex"),
        (b"Requested future beacon", pfe.InputError, "not a round of drand"),
        (b"[" * 100_000, pfe.InputError, "not a round of drand"),
        (b"[]", pfe.InputError, "not a round of drand"),
        ({"round": 124}, pfe.InputError, "not a round of drand"),
    ],
)
def test_a_wrong_beacon_is_named_with_the_place_of_the_right_one(form, beacon, error, words):
    with pytest.raises(error) as caught:
        timelock.decrypt(
            beacon, timelock.encrypt(b"will", round=ROUND + 1, allow_past=True, **form)
        )
    assert words in str(caught.value)
    assert str(caught.value).endswith(f"due 2023-08-23T15:15:36Z, which is at {URL}/124")


@FLAGS
def test_each_real_beacon_opens_its_own_round_and_no_other(cli, vectors, flags):
    chain = vectors("drand_quicknet.json")
    ours = quicknet.PUBLIC_KEY.hex(), quicknet.GENESIS.timestamp(), quicknet.CHAIN_HASH
    assert ours == (chain["public_key"], chain["genesis_time"], chain["chain_hash"])
    for beacon in chain["beacons"]:
        done = cli(
            f"timelock encrypt - -o locked --force {flags} --allow-past --round",
            beacon["round"],
            stdin=b"sealed",
        )
        assert "Locked until" not in done.err
        Path("round.json").write_text(json.dumps(beacon))
        assert cli("timelock decrypt locked -o - --beacon round.json").out == "sealed"
        for other in chain["beacons"]:
            if other is not beacon:
                with pytest.raises(pfe.DecryptionError, match=f"wrong round, {other['round']};"):
                    timelock.decrypt(other, Path("locked").read_bytes())


def test_a_time_is_rounded_up():
    times = "15:09:27Z", "15:09:27.001Z", "15:09:30Z", "17:09:31+02:00", "00:00Z"
    assert [timelock.round_at(f"2023-08-23T{time}").number for time in times] == [1, 2, 2, 3, 1]
    time = datetime(2999, 1, 1, 1, tzinfo=timezone(timedelta(hours=1)))
    assert timelock.round_of(timelock.encrypt(b"", at=time)).due == time


@pytest.mark.parametrize(
    ("start", "duration", "end"),
    [
        ("2025-01-15", "90s", "2025-01-15T00:01:30"),
        ("2025-01-15", "6m", "2025-01-15T00:06"),
        ("2025-01-15", "6M", "2025-07-15"),
        ("2025-01-15", "30m1h0s", "2025-01-15T01:30"),
        ("2025-01-15", "2w30d", "2025-02-28"),
        ("2025-12-15", "13M", "2027-01-15"),
        ("2025-01-31", "1M", "2025-03-03"),
        ("2024-02-29", "1y", "2025-03-01"),
        ("2024-02-01", "1y1M", "2025-03-02"),  # 366 days and 29, as tle adds them
        ("2025-01-15", timedelta(hours=36), "2025-01-16T12:00"),
    ],
)
def test_durations_are_tles(start, duration, end):
    assert after(datetime.fromisoformat(start), duration) == datetime.fromisoformat(end)


def test_a_duration_never_ends_early():
    before = datetime.now(UTC)
    due = timelock.encrypt_file(io.BytesIO(), io.BytesIO(), duration="30d").due - timedelta(30)
    assert before <= due < datetime.now(UTC) + quicknet.PERIOD


@pytest.mark.parametrize(
    ("options", "words"),
    [
        *(
            ({"duration": text}, "such as 30d")
            for text in ("", "30", "d", "1.5h", "-1d", "1D", "1mo", "5ms", "1d 2h", "1d\n", "٣d")
        ),
        ({"duration": "1m1m"}, "each unit once"),
        *(
            ({"duration": span}, "more than zero, and end by")
            for span in ("0d", timedelta(-1), "8000y", "9" * 30 + "M", "9" * 5000 + "s")
        ),
        ({"duration": 30}, "a timedelta or text"),
        ({"at": "2999-01-01T00:00"}, "zone"),
        ({"at": datetime(2999, 1, 1)}, "zone"),
        ({"at": "soon"}, "such as 2030"),
        ({"at": date(2999, 1, 1)}, "a datetime or text"),
        ({"at": "9999-12-31T23:00-05:00"}, "in the year 9999"),
        ({"round": 0}, "from 1"),
        ({"round": 2**64}, "from 1"),
        ({"round": 5.0}, "whole number"),
        ({"round": True}, "whole number"),
        ({}, "either"),
        ({"round": 1, "duration": "1d"}, "either"),
        ({"round": 1, "format": "age"}, "tlock or pfe"),
        ({"round": 1, "format": "pfe", "armor": True}, "only the tlock format"),
    ],
)
def test_what_is_unclear_is_refused(options, words):
    with pytest.raises(pfe.InputError, match=words):
        timelock.encrypt(b"", **options)


@FORMS
@pytest.mark.parametrize(
    "when",
    [{"round": 1}, {"at": "2020-06-01T00:00Z"}, {"at": datetime.now(UTC) - timedelta(minutes=1)}],
    ids=["a round", "before the first round", "a minute ago"],
)
def test_a_time_in_the_past_is_refused_unless_allowed(form, when):
    with pytest.raises(pfe.InputError, match=r"is in the past.*allow_past=True"):
        timelock.encrypt(b"will", **when, **form)
    with pytest.raises(pfe.InputError, match="is in the past"):
        timelock.encrypt_file(io.BytesIO(b"will"), out := io.BytesIO(), **when, **form)
    assert not out.getvalue()
    locked = timelock.encrypt(b"will", allow_past=True, **when, **form)
    assert timelock.round_of(locked).due < datetime.now(UTC)


@pytest.mark.parametrize("when", ["--round 5", "--at 2024-06-01T00:00Z"])
def test_the_command_writes_nothing_for_a_time_in_the_past(cli, when):
    cli(f"timelock encrypt - -o a.age {when} --force", stdin=b"will", fails="--allow-past")
    assert not Path("a.age").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("size", [4, 300_000])
def test_armour_opens_as_windows_saves_it(cli, encoding, size):
    text = timelock.encrypt(b"w" * size, round=ROUND, allow_past=True, armor=True).decode()
    Path("a.age").write_bytes(data := ("\ufeff" + text).replace("\n", "\r\n").encode(encoding))
    assert timelock.decrypt(BEACON, data) == b"w" * size
    assert timelock.round_of("a.age").number == ROUND
    assert cli("timelock decrypt - -o - --signature", SIGNATURE, stdin=data).out == "w" * size
    assert "armoured" in cli("inspect a.age").out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "message",
    ["Dear Zoë,\n\n{}", "{}\nYours, Ann\n", "> {}", "Hello.\n" * 9000 + "{}"],
    ids=["after a greeting", "before a signature", "quoted", "far down"],
)
def test_armour_inside_a_message_is_called_that(cli, encoding, message):
    text = timelock.encrypt(b"will", round=ROUND, allow_past=True, armor=True).decode()
    Path("mail").write_bytes(message.format(text).encode(encoding))
    with pytest.raises(pfe.FormatError, match=r"inside other text.*from BEGIN to END"):
        timelock.decrypt(BEACON, message.format(text))
    cli("timelock decrypt mail -o out --signature", SIGNATURE, fails="inside other text")
    cli("inspect mail", fails="inside other text")


def test_a_label_that_quotes_armour_does_not_make_a_file_armour():
    locked = pfe.loads(timelock.encrypt(b"", round=ROUND, allow_past=True, format="pfe"))
    label = "-----BEGIN AGE ENCRYPTED FILE-----"
    other = swe.encrypt(locked.keys, b"will", tag=locked.tag, threshold=1, label=label)
    assert timelock.decrypt(BEACON, pfe.dumps(other)) == b"will"


def test_our_own_format_is_a_ciphertext_of_swe_whose_label_is_not_trusted():
    locked = pfe.loads(timelock.encrypt(b"will", round=ROUND, allow_past=True, format="pfe"))
    assert swe.decrypt([SIGNATURE], locked) == b"will"
    for label in (None, "mine", locked.label.replace("123", "124"), str(quicknet.Round(5))):
        other = pfe.dumps(swe.encrypt(locked.keys, b"x", tag=locked.tag, threshold=1, label=label))
        assert timelock.decrypt(BEACON, other) == b"x"
        with pytest.raises(pfe.MismatchError, match="not locked to a round"):
            timelock.round_of(other)
        with pytest.raises(pfe.InputError, match=r"must be hex, with two digits a byte$"):
            timelock.decrypt("xyz", other)
    with pytest.raises(pfe.FormatError, match="no objects"):
        pfe.loads(rewrite(locked, scheme="timelock"))


def test_other_refusals_and_other_backends():
    other = pickle.loads(pickle.dumps(pfe.scheme("timelock", backend="portable")))
    assert repr(other) == "<timelock on portable, with drand's quicknet>"
    assert other.decrypt(BEACON, timelock.encrypt(b"will", round=ROUND, allow_past=True)) == b"will"
    for error, words, call in (
        (pfe.InputError, "must be bytes", lambda: timelock.encrypt("text", round=1)),
        (pfe.InputError, "bytes or text", lambda: timelock.decrypt(BEACON, None)),
        (pfe.FormatError, "nor a tlock file", lambda: timelock.decrypt(BEACON, b"hello")),
        (pfe.FormatError, "empty", lambda: timelock.decrypt(BEACON, b"")),
    ):
        with pytest.raises(error, match=words):
            call()


@pytest.mark.parametrize(
    ("options", "start"),
    [
        ("-o a.age", b"age-encryption.org/v1\n-> tlock "),
        ("-o a.TLE", b"age-"),
        ("-o a.pfe --format tlock", b"age-"),
        ("-o a.txt -a", b"-----BEGIN AGE ENCRYPTED FILE-----\n"),
        ("-o a.age --armour", b"-----BEGIN"),
        ("-o a.pfe", b"\x89PFE"),
        ("-o page", b"\x89PFE"),
        ("-o a.age --format pfe", b"\x89PFE"),
    ],
)
def test_the_format_follows_the_option_or_else_the_name(cli, options, start):
    notes = cli(f"timelock encrypt - {options} --at 2999-01-01T00:00Z", stdin=b"will").err
    name, url = options.split()[1], f"{URL}/{timelock.round_at('2999-01-01T00:00Z').number}"
    assert Path(name).read_bytes().startswith(start)
    assert ("Only pfe opens this format" in notes) == (start == b"\x89PFE")
    assert "past" not in notes
    shown = cli("inspect", name).out
    for text in (notes, shown):
        assert "due 2999-01-01T00:00:00Z" in text
        assert f"{url}\n" in text
    assert ["length", "4"] in [line.split() for line in shown.splitlines()]
    cli(f"timelock decrypt {name} -o out", fails=f"which will then be at {url}")
    cli(f"timelock decrypt {name} -o out --signature", SIGNATURE, fails=url)


def test_the_commands(cli):
    assert not cli("timelock encrypt - -o a.age --in 30d -q").err
    assert timelock.round_of("a.age").due > datetime.now(UTC) + timedelta(29)
    done = cli(f"timelock encrypt - -o - -a -q --round {ROUND} --allow-past", stdin=b"will")
    assert not done.err
    Path("a.age").write_text(done.out)
    assert (
        cli("timelock decrypt a.age -o - --beacon -", stdin=json.dumps(BEACON).encode()).out
        == "will"
    )
    assert "armoured" in cli("inspect -", stdin=done.out.encode()).out
    Path("round.json").write_text(json.dumps(BEACON))
    for line, words in (
        ("timelock encrypt - -o b", "either --round, --at or --in"),
        ("timelock encrypt - -o b --round 1 --in 1d", "either --round, --at or --in"),
        ("timelock encrypt - -o b --in 30", "such as 30d"),
        ("timelock encrypt a.age -o a.age --in 1d", "also an input"),
        ("timelock decrypt - -o b", "either --signature or --beacon\n"),
        ("timelock decrypt - -o b --beacon -", "only one input"),
        ("timelock decrypt a.age -o b --beacon a.age", "not a round of drand"),
        (f"timelock decrypt a.age -o b --beacon {URL}/123", "no network call"),
        (f"timelock decrypt a.age -o b --signature {STRANGER}", "for round 123 of"),
        ("timelock decrypt a.age -o round.json --beacon round.json", "also an input"),
        (
            "decrypt a.age a.age",
            "a.age: this is not a pfe file, but a timelocked file; see pfe timelock --help",
        ),
        (f"swe decrypt a.age -o b --signature {STRANGER}", "open it with pfe timelock decrypt"),
    ):
        cli(line, fails=words)


def test_real_pipes_give_all_of_the_message_or_none(python):
    def run(line, data, **options):
        return python("-m", "pfe_framework", *line.split(), input=data, text=False, **options)

    message, back = os.urandom(200_000), f"timelock decrypt - -o - -q --signature {SIGNATURE}"
    locked = run(
        f"timelock encrypt - -o - -q --format tlock --round {ROUND} --allow-past", message
    ).stdout
    assert run(back, locked).stdout == message
    done = run(back, locked[:-40], check=False)
    assert (done.returncode, done.stdout) == (1, b"")


def test_a_signature_of_an_odd_length_is_refused_with_its_length():
    scheme = pfe.scheme("timelock")
    locked = scheme.encrypt(b"will", round=ROUND, allow_past=True)
    with pytest.raises(pfe.DecryptionError, match="has 10 bytes, and quicknet's have 48; the file"):
        scheme.decrypt("ab" * 10, locked)
