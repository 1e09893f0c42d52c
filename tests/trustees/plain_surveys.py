"""A second implementation of a survey's files, from the manual. It prints the known answers.

It imports nothing of pfe-framework. known_answers.md, beside the answers, says what they show.
"""

import hashlib
import json
import statistics
from fractions import Fraction

import plain_trustees as trustees
from plain_primitives import G1, Seeded, combination, g1_bytes, multiple, q, scalar_bytes, sha256
from plain_trustees import F, N, T, dot, file, inner, integers
from py_ecc.bls.hash import expand_message_xmd

TOML = """
title = "Température"
round = 2027
contributors = ["Zoë", "Acme", "Bo", "Cato"]
min_rows = 4
[groups]
site = ["north", "\\"south\\"", "west"]
[measures]
cold = { min = -20.50, max = 1e1, step = 0.25, unit = "°C" }
hours = { min = 0, max = 24 }
"""
# The same terms, as the manual's rules write them.
TERMS = (
    '{"title":"Température","round":"2027","organiser":"","send_to":"",'
    '"contributors":["Acme","Bo","Cato","Zoë"],"min_contributors":3,"min_rows":4,'
    '"max_rows":1000000,"groups":[["site",["north","\\"south\\"","west"]]],"measures":['
    '["cold",{"min":"-20.5","max":"10","step":"0.25","unit":"°C"}],'
    '["hours",{"min":"0","max":"24","step":"0.01","unit":""}]]}'
).encode()
SITES = "north", '"south"', "west"
MEASURES = (Fraction("-20.5"), Fraction("0.25")), (Fraction(0), Fraction("0.01"))
TABLES = {
    "Acme": [["north", -20.5, 0], ["west", 10, 24], ["west", -3.125, 7.005], ['"south"', 1, 1]],
    "Bo": [["north", -7.3, 12.015], ["west", 0.375, 3], ["north", 2, 23.999]],
    "Zoë": [["west", -11, 8.5], ["north", 4.4, 6], ['"south"', 2, 2]],
}
GIVEN = {
    "seed": "survey",
    "trustees": trustees.NAMES,
    "charter": {"title": trustees.GIVEN["title"], "threshold": T, "n": N},
    "toml": TOML,
    "columns": ["site", "cold", "hours"],
    "tables": TABLES,
}
WIDTH = 7
CELLS = len(SITES) * WIDTH
ROWS = -(-CELLS // N)


def hashed(purpose, *fields):
    return sha256(F(f"pfe/1/survey/{purpose}", *fields))


def scalars(domain, seed, count):
    messages = (seed + i.to_bytes(8) for i in range(count))
    wide = (expand_message_xmd(one, domain, 48, hashlib.sha256) for one in messages)
    return [int.from_bytes(number) % q for number in wide]


def steps(row):
    pairs = zip(row[1:], MEASURES, strict=True)
    return [round((Fraction(str(value)) - low) / step) for value, (low, step) in pairs]


def cells_of(table):
    cells = []
    for site in SITES:
        own = [steps(row) for row in table if row[0] == site]
        terms = [[1, x, y, x * x, x * y, y * y] for x, y in own]
        cells += [int(bool(own)), *(sum(term[at] for term in terms) for at in range(WIDTH - 1))]
    return cells


def answer(survey_id, name, h, keys, rng):
    """Returns an answer's ciphertext, and its body."""
    x, r, (k,) = cells_of(TABLES[name]), rng.scalars(ROWS), rng.scalars(1)
    E = [combination([x[c], r[c // N]], [G1, keys[c % N]]) for c in range(CELLS)]
    ciphertext = [*(multiple(one, G1) for one in r), *(multiple(one, h) for one in r), *E]
    points, draws = [*ciphertext, multiple(k, G1), multiple(k, h)], []
    for c in range(0, CELLS, WIDTH):
        (k0, k1, d), bases = rng.scalars(3), [keys[c % N], G1]
        points += [multiple(k0, G1), multiple(k1, G1)]
        points += [combination([k0, -d if x[c] else 0], bases)]
        points += [combination([k1, 0 if x[c] else d], bases)]
        draws.append((x[c], r[c // N], k0, k1, d))
    seed = hashed("proof", survey_id, name, g1_bytes(*points))
    e = scalars(b"PFE-V01-SURVEY-ANSWER", seed, ROWS + len(SITES))
    responses = [k + dot(e[:ROWS], r)]
    for whole, (flag, own, k0, k1, d) in zip(e[ROWS:], draws, strict=True):
        c0, c1 = (d, whole - d) if flag else (whole - d, d)
        responses += [c0, k0 + c0 * own, k1 + c1 * own]
    return ciphertext, g1_bytes(*points) + scalar_bytes(*responses)


def opening(trustee, j, share, h, sums, cells, tag):
    """Returns trustee j's values for these cells, with their proof."""
    s, t, domain = share[:N], share[N:], b"PFE-V01-SURVEY-OPENING"

    def on_row(row, pair):
        return combination(pair, [sums[row], sums[ROWS + row]])

    V = g1_bytes(*(on_row(c // N, [s[c % N], t[c % N]]) for c in cells))
    weights = scalars(domain, hashed("weights", tag, j, V), len(cells))
    rows = sorted({c // N for c in cells})
    nonces = Seeded(trustee.derived("survey", tag, V))
    k = {row: nonces.scalars(2) for row in rows}
    commitments = [combination(k[row], [G1, h]) for row in rows]
    commitments += [on_row(row, k[row]) for row in rows]
    (e,) = scalars(domain, hashed("opening", tag, j, V + g1_bytes(*commitments)), 1)
    for weight, c in zip(weights, cells, strict=True):
        k[c // N][0] += e * weight * s[c % N]
        k[c // N][1] += e * weight * t[c % N]
    return V + scalar_bytes(e, *(z for row in rows for z in k[row]))


def figures(site):
    """A group's row of the report, straight from the rounded rows."""
    rows = [steps(row) for table in TABLES.values() for row in table if row[0] == site]
    pairs = zip(zip(*rows, strict=True), MEASURES, strict=True)
    columns = [[float(low + x * step) for x in column] for column, (low, step) in pairs]
    parties = sum(any(row[0] == site for row in table) for table in TABLES.values())
    found = [f(column) for column in columns for f in (statistics.mean, statistics.stdev)]
    found.append(statistics.correlation(*columns))
    return [site, len(rows), parties, *(round(number, 10) for number in found)]


def total(points):
    return combination([1] * len(points), points)


def known_answers():
    rng = Seeded(GIVEN["seed"].encode())
    board = [trustees.Trustee(name, rng.read(32)) for name in trustees.NAMES]
    charter = trustees.Charter(board, rng.read(32), N, [], b"", "sums")
    deals = [trustees.Deal(charter, k) for k in range(1, len(board) + 1)]
    B = list(map(total, zip(*(deal.A for deal in deals), strict=True)))
    dealt = trustees.hashed("deals", *(deal.tag for deal in deals))
    committee_id = trustees.hashed("committee", charter.id, dealt, g1_bytes(*B))
    body = inner(charter.file) + dealt + g1_bytes(*B)
    committee = file("committee", {"committee": committee_id}, body)

    survey_id = hashed("survey", committee_id, TERMS)
    about = {"title": "Température", "round": "2027", "survey": survey_id}
    survey = file("survey", about, inner(committee) + inner(TERMS), "survey")
    made = {name: answer(survey_id, name, charter.h, B[::T], rng) for name in TABLES}
    hashes = {name: hashed("receipt", survey_id, name, body) for name, (_, body) in made.items()}
    sums = list(map(total, zip(*(ciphertext for ciphertext, _ in made.values()), strict=True)))
    listed = hashed("answers", survey_id, F(*(field for item in hashes.items() for field in item)))

    def step(number, opened, cells, carried):
        """Returns a request's file, and those of a quorum's approvals."""
        terms = "pfe/1/survey/request", listed, g1_bytes(*sums), number, integers([opened])
        tag = trustees.hashed("request", committee_id, "request", *terms)
        fields = {"committee": committee_id, "request": tag}
        body = inner(survey) + b"".join(hashes.values()) + g1_bytes(*sums)
        if carried:
            body += bytes(group in opened for group in range(len(SITES)))
            body += b"".join(map(inner, carried))
        more = {"step": number, "contributors": list(hashes), "approvals": len(carried)}
        approvals = []
        for j, trustee in enumerate(board[:T], 1):
            share = [sum(terms) for terms in zip(*(d.values(j) for d in deals), strict=True)]
            value = opening(trustee, j, share, charter.h, sums, cells, tag)
            lock = trustees.locked(value, [one.vk for one in board], tag, rng)
            consent = trustee.sign(tag)
            own = trustees.hashed("approval", trustee.name, committee_id, tag, consent, lock)
            content = consent + inner(lock) + trustee.sign(own)
            approvals.append(file("approval", fields | {"trustee": trustee.name}, content))
        return file("request", fields | about | more, body, "survey"), approvals

    rows = [figures(site) for site in SITES]
    opened = [group for group, row in enumerate(rows) if row[1] >= 4 and row[2] >= 3]
    first, firsts = step(1, [], [c for c in range(CELLS) if c % WIDTH < 2], [])
    cells = [c for c in range(CELLS) if c % WIDTH >= 2 and c // WIDTH in opened]
    second, seconds = step(2, opened, cells, firsts)
    files = {
        "survey": [survey],
        "answers": [
            file("answer", about | {"contributor": name}, inner(body), "survey")
            for name, (_, body) in made.items()
        ],
        "requests": [first, second],
        "approvals": firsts + seconds,
    }
    return {
        "given": GIVEN,
        "fingerprint": str(int.from_bytes(survey_id))[-60:],
        "receipts": {name: one[:20].hex() for name, one in hashes.items()},
        "sha256": {name: [sha256(one).hex() for one in some] for name, some in files.items()},
        "report": [rows[group] for group in opened],
    }


if __name__ == "__main__":
    print(json.dumps(known_answers(), indent=1))
