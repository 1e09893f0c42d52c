"""How version 0.3 made the files survey.*, and their ledger. Never remake them."""

import os
from pathlib import Path

import pfe_framework as pfe

TOML = """
title = "Pay"
round = "2026-Q4"
organiser = "The guild"
send_to = "its office"
contributors = ["Acme", "Bo", "Cato", "Zoë"]
min_rows = 6
[groups]
job = ["clerk", "chief"]
[measures]
pay = { min = -10, max = 90, step = 0.5, unit = "crowns" }
"""


def main():
    tr, rng = pfe.scheme("trustees", ledger="survey.sqlite"), pfe.SeededRng(b"survey")
    secrets = [tr.join(name, rng=rng) for name in ("ann", "bo")]
    charter = tr.charter([secret.card for secret in secrets], purpose="sums", n=3, rng=rng)
    deals = [tr.deal(secret, charter) for secret in secrets]
    shares = [tr.finish(secret, deals, fingerprint=tr.fingerprint(deals)) for secret in secrets]
    survey = pfe.Survey.from_toml(TOML, shares[0].committee)
    answers = [
        survey.answer(
            {"job": ["clerk", "clerk", "chief"], "pay": [at, 10.5, 80]}, name=name, rng=rng
        )
        for at, name in enumerate(("Acme", "Bo", "Zoë"))
    ]
    first = survey.request(answers)
    second = survey.next(first, [tr.approve(share, first, answers, rng=rng) for share in shares])
    made = {"survey": survey, "share": shares[0], "first": first, "second": second}
    made |= {f"answer-{at}": answer for at, answer in enumerate(answers)}
    made["approval"] = tr.approve(shares[1], second, answers, rng=rng)
    for name, obj in made.items():
        pfe.save(obj, f"survey.{name}.pfe", overwrite=False)


if __name__ == "__main__":
    os.chdir(Path(__file__).parent)
    main()
