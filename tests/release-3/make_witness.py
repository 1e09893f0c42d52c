"""How version 0.3 made the files witness.*, whose ciphertexts have proofs. Never remake them."""

import os
from pathlib import Path

import pfe_framework as pfe


def main():
    swe, rng = pfe.scheme("swe"), pfe.SeededRng(b"witness")
    signers = [swe.keygen(rng=rng) for _ in range(4)]
    keys = [signer.public_key for signer in signers]
    made = {f"signature-{j}": swe.sign(signers[j], b"tag") for j in (1, 3)}
    for form, bits in (("default", None), ("chunked", 16)):
        made[form] = swe.encrypt(keys, b"bid", tag=b"tag", threshold=2, chunk_bits=bits, rng=rng)
    for name, obj in made.items():
        pfe.save(obj, f"witness.{name}.pfe", overwrite=False)


if __name__ == "__main__":
    os.chdir(Path(__file__).parent)
    main()
