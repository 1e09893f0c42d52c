/** The framework's files, as docs/file-format.md describes them. */

import { bytesToNumberBE, equalBytes, numberToBytesBE } from "@noble/curves/utils.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { utf8ToBytes } from "@noble/hashes/utils.js";

const START = Uint8Array.of(0x89, 0x50, 0x46, 0x45, 0x0d, 0x0a, 0x1a, 0x0a, 0, 1);
const SEGMENT_BYTES = 1 << 20;
const CHECKSUM_BYTES = 32;

export type Fields = Record<string, Uint8Array | string | number | undefined>;

export function join(pieces: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const joined = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
  let offset = 0;
  for (const piece of pieces) {
    joined.set(piece, offset);
    offset += piece.length;
  }
  return joined;
}

/** Returns bytes, or text as UTF-8, after their length. */
export function sized(data: Uint8Array | string, lengthBytes: 4 | 8): Uint8Array {
  const bytes = typeof data === "string" ? utf8ToBytes(data) : data;
  return join([numberToBytesBE(bytes.length, lengthBytes), bytes]);
}

function packHeader(fields: Fields): Uint8Array {
  const packed = Object.keys(fields)
    .sort()
    .flatMap((name) => {
      const value = fields[name];
      if (value === undefined) return [];
      const data = typeof value === "number" ? numberToBytesBE(value, 8) : value;
      return [sized(name, 4), sized(data, 4)];
    });
  return join(packed);
}

export function writeFile(fields: Fields, body: Uint8Array, count: number) {
  const pieces: Uint8Array[] = [START];
  let checksum = sha256(START);
  const parts = { H: packHeader(fields), B: body, E: numberToBytesBE(count, 8) };
  for (const [type, data] of Object.entries(parts)) {
    for (let start = 0; start < data.length; start += SEGMENT_BYTES) {
      const payload = data.subarray(start, start + SEGMENT_BYTES);
      const segment = join([utf8ToBytes(type), sized(payload, 4)]);
      checksum = sha256(join([checksum, segment]));
      pieces.push(segment, checksum);
    }
  }
  return join(pieces);
}

const damaged = () => new Error("the file is damaged or cut short; copy it again");

/** Returns the bytes that follow their 4-byte length at this offset. */
function readSized(data: Uint8Array, offset: number): Uint8Array {
  const end = offset + 4 + Number(bytesToNumberBE(data.subarray(offset, offset + 4)));
  if (end > data.length) throw damaged();
  return data.subarray(offset + 4, end);
}

function unpackHeader(data: Uint8Array): Map<string, Uint8Array> {
  const fields = new Map<string, Uint8Array>();
  for (let offset = 0; offset < data.length;) {
    const name = readSized(data, offset);
    const value = readSized(data, offset + 4 + name.length);
    fields.set(new TextDecoder().decode(name), value);
    offset += 8 + name.length + value.length;
  }
  return fields;
}

/** Returns a file's header and body, once all its checksums have passed. */
export function readFile(data: Uint8Array) {
  if (!equalBytes(data.subarray(0, START.length), START)) {
    throw new Error("this is not a pfe file of format version 1");
  }
  const payloads = { H: [] as Uint8Array[], B: [] as Uint8Array[], E: [] as Uint8Array[] };
  let checksum = sha256(START);
  let types = "";
  for (let offset = START.length; offset < data.length;) {
    const type = String.fromCharCode(data[offset] ?? 0);
    const payload = readSized(data, offset + 1);
    const end = offset + 5 + payload.length;
    checksum = sha256(join([checksum, data.subarray(offset, end)]));
    offset = end + CHECKSUM_BYTES;
    if (!equalBytes(checksum, data.subarray(end, offset))) throw damaged();
    if (type === "H" || type === "B" || type === "E") payloads[type].push(payload);
    types += type;
  }
  if (!/^H+B*E$/.test(types)) throw damaged();
  return { header: unpackHeader(join(payloads.H)), body: join(payloads.B) };
}
