/** An answer: each group's sums, encrypted, with the proofs that docs/constructions.md defines. */

import { hash_to_field } from "@noble/curves/abstract/hash-to-curve.js";
import { bls12_381 } from "@noble/curves/bls12-381.js";
import { numberToBytesBE } from "@noble/curves/utils.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, hexToBytes, randomBytes } from "@noble/hashes/utils.js";
import { join, sized, writeFile } from "./core/container";
import { type AlsKey, BLS12_381_FLAGS, encryptRow, Group, type Random } from "./core/group";
import { at, times } from "./core/lists";
import type { Rows } from "./sheets";
import { groupsOf, hash, idOf, inFives, type Questions, type Survey, termsOf } from "./survey";

const G = new Group(bls12_381.G1.Point, BLS12_381_FLAGS);
const RECEIPT_BYTES = 20;
/** A flag's proof takes about as long as so many cells. */
const FLAG_COST = 3;

export interface Answer {
  file: Uint8Array<ArrayBuffer>;
  receipt: string;
}

/**
 * Returns each group's flag, count, sums of steps, and sums of their products in pairs.
 * A survey keeps all of them below 2⁴⁸, so they are exact.
 */
export function sumRows(questions: Questions, rows: Rows): number[][] {
  const k = questions.measures.length;
  const sums = groupsOf(questions).map(() => times(2 + k + (k * (k + 1)) / 2, () => 0));
  rows.groups.forEach((group, row) => {
    const [x, cells] = [at(rows.steps, row), at(sums, group)];
    const products = x.flatMap((a, i) => x.slice(i).map((b) => a * b));
    [1, ...x, ...products].forEach((term, i) => (cells[i + 1] = at(cells, i + 1) + term));
    cells[0] = 1;
  });
  return sums;
}

function challenge(seed: Uint8Array, index: number): bigint {
  const field = { p: G.Point.Fn.ORDER, m: 1, k: 128 };
  const how = { DST: "PFE-V01-SURVEY-ANSWER", expand: "xmd", hash: sha256, ...field } as const;
  return at(at(hash_to_field(join([seed, numberToBytesBE(index, 8)]), 1, how), 0), 0);
}

/**
 * Starts the proof that the flag f, encrypted with r in this column, is 0 or 1. The false case is
 * simulated by arithmetic on f, so both cases do the same work.
 */
function proveFlag({ keys }: AlsKey, column: number, f: bigint, r: bigint, random: Random) {
  const [k0, k1, d] = [G.draw(random), G.draw(random), G.draw(random)];
  const H = at(keys, column);
  const commitments = [
    G.g.multiply(k0),
    G.g.multiply(k1),
    H.multiply(k0).subtract(G.lift(f * d)), // B₀ = k₀·H − f·d·g
    H.multiply(k1).add(G.lift((1n - f) * d)), // B₁ = k₁·H + (1 − f)·d·g
  ];
  const respond = (e: bigint) => {
    const c0 = f * d + (1n - f) * (e - d);
    return [c0, k0 + c0 * r, k1 + (e - c0) * r];
  };
  return { commitments, respond };
}

/** Encrypts what `sumRows` gave. `report` hears what share of the work is done. */
export function encryptSums(
  survey: Survey,
  name: string,
  sums: readonly number[][],
  report: (share: number) => void,
  random: Random = randomBytes,
): Answer {
  const { n } = survey;
  const [id, x, width] = [idOf(survey), sums.flat().map(BigInt), at(sums, 0).length];
  let done = 0;
  const tick = (cost = 1) =>
    report((done += cost) / (survey.keys.length + x.length + FLAG_COST * sums.length));
  const decode = (hex: string) => G.decode(hexToBytes(hex));
  const keys = survey.keys.map((hex) => {
    tick();
    return decode(hex);
  });
  const key = { group: G, h: decode(survey.h), keys };

  const r = times(Math.ceil(x.length / n), () => G.draw(random));
  const k = G.draw(random);
  G.prepare([key.h, ...keys], r.length);
  const rows = r.map((fresh, i) => encryptRow(key, x.slice(i * n, (i + 1) * n), fresh, tick));
  const flags = times(sums.length, (group) => {
    tick(FLAG_COST);
    const cell = group * width;
    return proveFlag(key, cell % n, at(x, cell), at(r, Math.floor(cell / n)), random);
  });
  const points = [
    ...rows.map((row) => row.C),
    ...rows.map((row) => row.D),
    ...rows.flatMap((row) => row.E),
    G.g.multiply(k),
    key.h.multiply(k),
    ...flags.flatMap((flag) => flag.commitments),
  ];
  const encoded = join(points.map((point) => G.encode(point)));

  const seed = hash("pfe/1/survey/proof", id, name, encoded);
  const z = r.reduce((sum, fresh, i) => sum + challenge(seed, i) * fresh, k); // k + Σ eᵢ·rᵢ
  const scalars = [z, ...flags.flatMap((flag, i) => flag.respond(challenge(seed, r.length + i)))];
  const body = join([encoded, ...scalars.map((scalar) => numberToBytesBE(G.reduce(scalar), 32))]);

  const { title, round } = termsOf(survey);
  const kind = { scheme: "survey", revision: 1, curve: "bls12-381", kind: "answer" };
  const receipt = hash("pfe/1/survey/receipt", id, name, body).subarray(0, RECEIPT_BYTES);
  return {
    file: writeFile({ ...kind, survey: id, title, round, contributor: name }, sized(body, 8), 1),
    receipt: inFives(bytesToHex(receipt)),
  };
}
