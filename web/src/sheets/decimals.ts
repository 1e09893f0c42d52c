/** Exact arithmetic on the decimal digits of a number. */

import { at } from "../core/lists";
import type { Range } from "../survey";

/** A whole number times a power of ten. */
interface Decimal {
  digits: bigint;
  exponent: number;
}

function parse(text: string): Decimal {
  const [mantissa = "", power = "0"] = text.split("e");
  const [whole = "", fraction = ""] = mantissa.split(".");
  return { digits: BigInt(whole + fraction), exponent: Number(power) - fraction.length };
}

/** Returns a number times a power of ten, in its shortest digits and with no exponent. */
export function plainDigits(value: number, power = 0): string {
  const { digits, exponent } = parse(String(Math.abs(value)));
  const places = Math.max(-exponent - power, 0);
  const scaled = digits * 10n ** BigInt(exponent + power + places);
  const text = scaled.toString().padStart(places + 1, "0");
  const point = text.length - places;
  const unsigned = `${text.slice(0, point)}.${text.slice(point)}`.replace(/\.?0*$/, "");
  return (value < 0 ? "-" : "") + unsigned;
}

/** Returns the nearest count of steps above the minimum, within the range. A tie goes to even. */
export function stepsOf(value: number, range: Range): number {
  const decimals = [String(value), range.min, range.max, range.step].map(parse);
  const least = Math.min(...decimals.map(({ exponent }) => exponent));
  const whole = decimals.map(({ digits, exponent }) => digits * 10n ** BigInt(exponent - least));
  const [x, min, max, step] = [at(whole, 0), at(whole, 1), at(whole, 2), at(whole, 3)];
  const above = x < min ? 0n : (x > max ? max : x) - min;
  const [quotient, twiceRest] = [above / step, 2n * (above % step)];
  return Number(quotient) + Number(twiceRest + (quotient % 2n) > step);
}
