/** Encrypts rows under `als`, into files that `pfe decrypt` and `pfe.load` open. */

import { bls12_381 } from "@noble/curves/bls12-381.js";
import { bn254 } from "@noble/curves/bn254.js";
import { bytesToNumberBE } from "@noble/curves/utils.js";
import { randomBytes } from "@noble/hashes/utils.js";
import { type Fields, join, readFile, sized, writeFile } from "./core/container";
import { type AlsKey, BLS12_381_FLAGS, BN254_FLAGS, encryptRow, Group } from "./core/group";
import { at, times } from "./core/lists";

const GROUPS = new Map([
  ["bls12-381", new Group(bls12_381.G1.Point, BLS12_381_FLAGS)],
  ["bn254", new Group(bn254.G1.Point, BN254_FLAGS)],
]);
const KNOWN_FIELDS = ["columns", "curve", "kind", "n", "revision", "scheme", "setup"];
const PRESENT = new Uint8Array();

export interface PublicKey {
  /** How many numbers a row has. */
  readonly n: number;
  readonly points: AlsKey;
  readonly header: Fields;
}

export interface Options {
  /** An id for each row. Ids are not encrypted. */
  ids?: readonly string[];
  /** Multiplies each number, which is then rounded. Without it, a fraction is refused. */
  scale?: number;
  /** For tests only: stands in for the browser's random numbers. Repeating them exposes rows. */
  insecureRandom?: (size: number) => Uint8Array;
}

/** Reads the file of a public key, and checks each of its points. */
export function readPublicKey(file: Uint8Array | ArrayBuffer): PublicKey {
  const { header, body } = readFile(new Uint8Array(file));
  const text = (name: string) => new TextDecoder().decode(header.get(name));
  const integer = (name: string) => Number(bytesToNumberBE(header.get(name) ?? PRESENT));
  if (text("scheme") !== "als" || text("kind") !== "public-key") {
    throw new Error(`this is a ${text("kind")} of ${text("scheme")}, not a public-key of als`);
  }
  const group = GROUPS.get(text("curve"));
  const isKnown = [...header.keys()].every((f) => KNOWN_FIELDS.includes(f) || f.endsWith("?"));
  if (!group || !isKnown || integer("revision") !== 1) {
    throw new Error("this public key is of a later release; build this module again from that");
  }
  const [n, size] = [integer("n"), group.pointBytes];
  if (body.length !== (n + 1) * size) throw new Error("the public key has the wrong length");
  const points = times(n + 1, (i) => group.decode(body.subarray(i * size, (i + 1) * size)));
  return {
    n,
    points: { group, h: at(points, 0), keys: points.slice(1) },
    header: Object.fromEntries(KNOWN_FIELDS.map((name) => [name, header.get(name)])),
  };
}

/** Rounds as NumPy does: a half goes to the even neighbour. */
function rounded(value: number): number {
  const nearest = Math.round(value);
  return nearest - Number(nearest - value === 0.5) * Math.abs(nearest % 2);
}

function toInteger(value: unknown, scale: number | undefined, place: string): bigint {
  if (typeof value !== "number" || !Number.isFinite(value)) {
    throw new TypeError(`${place} is not a finite number`);
  }
  const scaled = scale === undefined ? value : rounded(value * scale);
  if (Math.abs(scaled) > Number.MAX_SAFE_INTEGER) throw new RangeError(`${place} is too large`);
  if (!Number.isInteger(scaled)) throw new RangeError(`${place} is a fraction; give a scale`);
  return BigInt(scaled);
}

function toIntegers(rows: readonly ArrayLike<number>[], n: number, scale?: number): bigint[][] {
  if (scale !== undefined && !(Number.isFinite(scale) && scale > 0)) {
    throw new RangeError("a scale must be a number above 0");
  }
  return Array.from(rows, (row, i) => {
    if (row.length !== n) throw new RangeError(`rows[${i}] must be a list of ${n} numbers`);
    const integers = Array.from(row, (value, j) => toInteger(value, scale, `rows[${i}][${j}]`));
    if (integers.every((x) => x === 0n) && Array.from(row).some((x) => x !== 0)) {
      throw new RangeError(`the scale rounds all of rows[${i}] to zero; give a larger one`);
    }
    return integers;
  });
}

function double(value: number): Uint8Array {
  const view = new DataView(new ArrayBuffer(8));
  view.setFloat64(0, value);
  return new Uint8Array(view.buffer);
}

/** Returns the file of a batch of ciphertexts. Each row has `key.n` numbers. */
export function encrypt(key: PublicKey, rows: readonly ArrayLike<number>[], options: Options = {}) {
  const { ids, scale, insecureRandom: random = randomBytes } = options;
  const { group, h, keys } = key.points;
  const integers = toIntegers(rows, key.n, scale);
  if (ids && (ids.length !== rows.length || ids.some((id: unknown) => typeof id !== "string"))) {
    throw new RangeError("ids must have one text for each row");
  }
  group.prepare([h, ...keys], rows.length);
  const body = integers.flatMap((x, i) => {
    const { C, D, E } = encryptRow(key.points, x, group.draw(random));
    const id = ids ? [sized(at(ids, i).normalize("NFC"), 4)] : [];
    return [...id, ...[C, D, ...E].map((point) => group.encode(point))];
  });
  const fields = {
    ...key.header,
    kind: "ciphertext",
    batch: PRESENT,
    ids: ids && PRESENT,
    scale: scale === undefined ? undefined : double(scale),
  };
  return writeFile(fields, join(body), rows.length);
}
