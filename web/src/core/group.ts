/** G1 of a pairing curve, with the framework's encodings and its way to draw scalars. */

import type { WeierstrassPoint, WeierstrassPointCons } from "@noble/curves/abstract/weierstrass.js";
import { bytesToNumberBE, bytesToNumberLE, numberToBytesBE } from "@noble/curves/utils.js";
import { at } from "./lists";

export type Point = WeierstrassPoint<bigint>;

/** Returns so many secret random bytes. */
export type Random = (size: number) => Uint8Array;

/** The top bits of an element's first byte. */
export interface Flags {
  smaller: number;
  larger: number;
  identity: number;
}

export const BLS12_381_FLAGS: Flags = { smaller: 0x80, larger: 0xa0, identity: 0xc0 };
export const BN254_FLAGS: Flags = { smaller: 0x80, larger: 0xc0, identity: 0x40 };

const MOST_TABLES = 1024;

export class Group {
  readonly g: Point;
  readonly pointBytes: number;
  private readonly offset: bigint;
  private offsetPoint?: Point;

  constructor(
    readonly Point: WeierstrassPointCons<bigint>,
    private readonly flags: Flags,
  ) {
    this.g = Point.BASE.precompute(7);
    this.pointBytes = Point.Fp.BYTES;
    this.offset = Point.Fn.ORDER / 7n;
  }

  reduce(scalar: bigint): bigint {
    return this.Point.Fn.create(scalar);
  }

  draw(random: Random): bigint {
    return this.reduce(bytesToNumberLE(random(48)));
  }

  /** Returns x·g for a secret x. noble refuses to multiply by zero, so x is offset, not tested. */
  lift(x: bigint): Point {
    this.offsetPoint ??= this.g.multiply(this.offset);
    return this.g.multiply(this.reduce(x + this.offset)).subtract(this.offsetPoint);
  }

  /** Gives each point a table of its multiples, if so many uses of each will repay it. */
  prepare(points: readonly Point[], uses: number): void {
    if (uses < 4 || points.length > MOST_TABLES) return;
    for (const point of points) point.precompute(uses < 100 ? 4 : 6);
  }

  /** Unlike noble's own encoder, this does not test the subgroup of a point that we have made. */
  encode(point: Point): Uint8Array {
    const { x, y } = point.toAffine();
    const bytes = numberToBytesBE(x, this.pointBytes);
    const side = 2n * y > this.Point.Fp.ORDER ? this.flags.larger : this.flags.smaller;
    bytes[0] = at(bytes, 0) | (point.is0() ? this.flags.identity : side);
    return bytes;
  }

  /** Decodes a point of a public key, which must be in the group and not its identity. */
  decode(bytes: Uint8Array): Point {
    const { Fp } = this.Point;
    const { smaller, larger, identity } = this.flags;
    const flags = at(bytes, 0) & (smaller | larger | identity);
    const x = bytesToNumberBE(Uint8Array.of(at(bytes, 0) ^ flags, ...bytes.subarray(1)));
    try {
      if (!Fp.isValid(x) || (flags !== smaller && flags !== larger)) throw new RangeError();
      const y = Fp.sqrt(Fp.add(Fp.pow(x, 3n), this.Point.CURVE().b));
      const isLarger = 2n * y > Fp.ORDER;
      const point = this.Point.fromAffine({
        x,
        y: isLarger === (flags === larger) ? y : Fp.neg(y),
      });
      point.assertValidity();
      return point;
    } catch (cause) {
      throw new Error("the public key holds a point that is not valid", { cause });
    }
  }
}

/** The points of a public key of `als`: h, and hᵢ = sᵢ·g + tᵢ·h for each column. */
export interface AlsKey {
  group: Group;
  h: Point;
  keys: Point[];
}

/** Encrypt of Agrawal, Libert and Stehlé: C = r·g, D = r·h, and Eᵢ = xᵢ·g + r·hᵢ. */
export function encryptRow(key: AlsKey, x: readonly bigint[], r: bigint, tick?: () => void) {
  const { group, h, keys } = key;
  const E = x.map((value, i) => {
    tick?.();
    return group.lift(value).add(at(keys, i).multiply(r));
  });
  return { C: group.g.multiply(r), D: h.multiply(r), E };
}
