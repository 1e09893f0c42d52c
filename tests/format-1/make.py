"""How the files here were made. They stand for what users have stored: never make them again."""

from pathlib import Path

import pfe_framework as pfe

HERE = Path(__file__).parent


def save(name, obj, **options):
    if not (HERE / f"{name}.pfe").exists():
        pfe.save(obj, HERE / f"{name}.pfe", **options)


def objects(name, curve):
    """One of each kind, by the end of its file's name."""
    scheme, rng = pfe.scheme(name, curve=curve), pfe.SeededRng(b"format 1")
    labels = {"columns": ["größe", "b"], "ids": ["007", "=1"], "scale": 10, "rng": rng}
    quadratic, master = name in ("bcfg", "sgp"), scheme.setup(2, rng=rng)
    one, many = ([[1, 2], [0, -1]], [[[0.1, 0], [0, 0]], [[0, 0.5], [0, 0]]])
    made = {
        "master": master,
        "key": scheme.keygen(master, one if quadratic else [1, -2], rng=rng),
        "keys": scheme.keygen(master, many if quadratic else [[0.1, 0], [0, 0.5]], **labels),
        "ciphertext": scheme.encrypt(master, [3, 4], rng=rng),
        "ciphertexts": scheme.encrypt(master, [[1, 2], [-0.5, 4]], **labels),
    }
    if quadratic:
        made["public"] = master.public_key
        made["low-rank"] = scheme.keygen(master, pfe.LowRank([[1, 1]], [2]), rng=rng)
        made["two-sided"] = scheme.keygen(master, pfe.LowRank([[1, 1]], [[2]], [[1, -1]]), rng=rng)
    return made


def others():
    """The objects of witness encryption and ECIES, by their files' names."""
    swe, rng = pfe.scheme("swe"), pfe.SeededRng(b"format 1")
    secret = swe.keygen(rng=rng)
    made = {"swe.secret": secret, "swe.public": secret.public_key}
    made["swe.signature"] = swe.sign(secret, b"tag")
    for form, bits in (("default", None), ("chunked", 16)):
        options = {"threshold": 1, "chunk_bits": bits, "label": "größe", "rng": rng}
        made[f"swe.{form}"] = swe.encrypt([secret.public_key], b"bid", tag=b"tag", **options)
    for curve in ("secp256k1", "x25519", "ed25519"):
        key = pfe.scheme("ecies", curve=curve).keygen(rng=rng)
        made |= {f"ecies.{curve}.secret": key, f"ecies.{curve}.public": key.public_key}
    return made


CASES = [(name, "bls12-381") for name in ("bjk", "tao", "kim", "lin", "kks", "opt", "bcfg", "sgp")]
CASES += [("tao", "bn254"), ("sgp", "bn254")]

if __name__ == "__main__":
    for name, curve in CASES:
        for kind, obj in objects(name, curve).items():
            save(f"{name}.{curve}.{kind}", obj)
    for name, obj in others().items():
        save(name, obj)
    save("protected", objects("opt", "bls12-381")["master"], passphrase="pässphrase")
