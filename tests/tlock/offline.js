// Runs tlock-js with no network: reads a list of jobs as JSON, and prints a list of their results.
// A job has a beacon, and either a file to open or a message to lock. Bytes are in base64.
"use strict";

const fs = require("node:fs");
const tlock = require("tlock-js");
const ageRandom = require("tlock-js/age/utils-crypto");
const ibeRandom = require("@noble/hashes/utils");

globalThis.fetch = () => {
  throw new Error("tlock-js tried to use the network");
};
console.log = () => {}; // it logs each beacon

// tlock-js verifies the beacon that this gives it, under its own copy of quicknet's key.
function client(beacon) {
  return {
    options: { disableBeaconVerification: false },
    chain: () => ({ info: async () => tlock.defaultChainInfo }),
    get: async () => beacon,
  };
}

const realRandom = [ageRandom.random, ibeRandom.randomBytes];

// With `draws`, tlock-js takes its file key, its sigma and its nonce from those bytes.
function drawFrom(draws) {
  let rest = draws && Buffer.from(draws, "base64");
  const take = (size) => {
    const taken = Uint8Array.from(rest.subarray(0, size));
    rest = rest.subarray(size);
    return taken;
  };
  [ageRandom.random, ibeRandom.randomBytes] = draws ? [take, take] : realRandom;
}

async function run({ beacon, file, message, draws }) {
  drawFrom(draws);
  if (file !== undefined) {
    const text = Buffer.from(file, "base64").toString("binary");
    return tlock.timelockDecrypt(text, client(beacon));
  }
  const plain = Buffer.from(message, "base64");
  return Buffer.from(await tlock.timelockEncrypt(beacon.round, plain, client(beacon)), "binary");
}

(async () => {
  const results = [];
  for (const job of JSON.parse(fs.readFileSync(0, "utf8"))) {
    try {
      results.push({ data: Buffer.from(await run(job)).toString("base64") });
    } catch (error) {
      results.push({ error: String(error) });
    }
  }
  process.stdout.write(JSON.stringify(results));
})();
