#!/usr/bin/env bash
# Makes the throw-away keys in this folder, with the tools that users make theirs with. It needs
# openssl, ssh-keygen, eth-keyfile for Python, and ethers for Node.js (through NODE_PATH).
set -euo pipefail
cd "$(dirname "$0")"
export WORD="pässword"
rm -f ./*.pem ./*.der ./*.json ./*.p12 id_*

for curve in secp256k1 x25519 ed25519; do
  if [ $curve = secp256k1 ]; then
    openssl ecparam -genkey -name $curve -out $curve.pem # with a block of parameters first
  else
    openssl genpkey -algorithm $curve -out $curve.pem
  fi
  openssl pkey -in $curve.pem -pubout -out $curve.public.pem
  openssl pkcs8 -topk8 -in $curve.pem -passout env:WORD -out $curve.encrypted.pem
done
openssl pkcs8 -topk8 -in secp256k1.pem -passout env:WORD -outform DER -out secp256k1.encrypted.der
openssl ec -in secp256k1.pem -aes256 -passout env:WORD -out secp256k1.legacy.pem

openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=Authority \
  -keyout p256.pem -out p256.certificate.pem
for curve in secp256k1 x25519 ed25519; do
  openssl x509 -new -subj /CN=Reader -force_pubkey $curve.public.pem \
    -CA p256.certificate.pem -CAkey p256.pem -out $curve.certificate.pem
done
openssl x509 -in secp256k1.certificate.pem -outform DER -out secp256k1.certificate.der
openssl req -new -key secp256k1.pem -subj /CN=Reader -out secp256k1.request.pem
openssl pkcs12 -export -inkey secp256k1.pem -in secp256k1.certificate.pem -passout env:WORD \
  -out secp256k1.p12

openssl ec -in secp256k1.pem -param_enc explicit -out explicit.pem
openssl ec -in explicit.pem -pubout -outform DER -out explicit.public.der
openssl pkcs8 -topk8 -in explicit.pem -passout env:WORD -out explicit.encrypted.pem
openssl req -x509 -key explicit.pem -subj /CN=Reader -out explicit.certificate.pem

ssh-keygen -q -t ed25519 -N "" -C "café" -f id_ed25519
cp id_ed25519 id_ed25519_encrypted
ssh-keygen -q -p -a 2 -N "$WORD" -f id_ed25519_encrypted
for cipher in aes256-cbc aes256-gcm@openssh.com aes128-ctr chacha20-poly1305@openssh.com; do
  cp id_ed25519 "id_${cipher%@*}"
  ssh-keygen -q -p -a 2 -Z $cipher -N "$WORD" -f "id_${cipher%@*}"
done
ssh-keygen -q -t ecdsa -a 2 -N "$WORD" -C "" -f id_ecdsa
ssh-keygen -q -s id_ed25519 -I reader id_ed25519.pub

# The keystores hold the secret 00 01 02 ... 1f. Their costs are low, to keep the tests quick.
python - <<'END'
import json, os
from eth_keyfile import create_keyfile_json, keyfile

def make(name, kdf, cost):
    made = create_keyfile_json(bytes(range(32)), os.environ["WORD"].encode(), 3, kdf, cost)
    with open(f"eth-keyfile.{name}.json", "w") as file:
        json.dump(made, file)

make("pbkdf2", "pbkdf2", 1024)
make("scrypt", "scrypt", 1024)
keyfile.SCRYPT_R, keyfile.SCRYPT_P = 1, 2  # with this n, OpenSSL refuses r = 1
make("narrow", "scrypt", 65536)
END
node - <<'END'
const { Wallet, encryptKeystoreJsonSync } = require("ethers");
const wallet = new Wallet("0x" + Buffer.from([...Array(32).keys()]).toString("hex"));
const made = encryptKeystoreJsonSync(wallet, process.env.WORD, { scrypt: { N: 1024 } });
require("fs").writeFileSync("ethers.scrypt.json", made);
END
