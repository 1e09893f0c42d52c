"""How version 0.3 made these files, with the manual's example plugins. Never remake them."""

import os
from pathlib import Path

import pfe_framework as pfe


def main():
    rng = pfe.SeededRng(b"plugins")
    fame, dot = pfe.scheme("fame", rng=rng), pfe.scheme("dot")
    public, authority = fame.setup()
    master = dot.setup([2, 1], columns=["a", "b", "c"], rng=rng)
    parties = [dot.party_key(master, party) for party in (0, 1)]
    made = {
        "array": fame.G.lift("g2", [[1, 2, 3], [0, -1, 5]]),
        "fame.public": public,
        "fame.master": authority,
        "fame.key": fame.keygen(authority, ["nurse", "Zürich"]),
        "fame.ciphertext": fame.encrypt(
            public, [["doctor", "nurse"], ["Zürich"]], fame.G.lift("gt", 7)
        ),
        "dot.master": master,
        "dot.party": parties[1],
        "dot.keys": dot.keygen(master, [[1, 10, 100]], rng=rng),
        "dot.rows": dot.encrypt(parties[0], [[1, 2]], ids=["a"], rng=rng),
    }
    for name, obj in made.items():
        pfe.save(obj, f"{name}.pfe", overwrite=False)


if __name__ == "__main__":
    os.chdir(Path(__file__).parent)
    main()
