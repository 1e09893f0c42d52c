/** Reads the cells of one column, as categories or as numbers. */

import { cached } from "../core/lists";
import type { Range } from "../survey";
import { plainDigits, stepsOf } from "./decimals";
import type { Broken, Cell } from "./grid";
import { type Mark, type Numeral, otherMark, parseNumeral } from "./numerals";
import { listed, plain, quoted, shown } from "./wording";

const TRUTH = new Map(Object.entries({ true: 1, false: 0 }));
const CURRENCY_WORD =
  /(?<![a-z])(?:usd|eur|gbp|chf|cad|aud|nzd|jpy|cny|inr|sek|nok|dkk|pln|czk|huf|brl|mxn|zar|kr\.?|zł|kč)(?![a-z])/;
const SIGNS = new Map(
  Object.entries({ usd: "$", us$: "$", eur: "€", gbp: "£", inr: "₹", jpy: "¥", "kr.": "kr" }),
);
const LAKHS = /(?<![0-9.,])[1-9][0-9]?(?:,[0-9]{2}){1,6},[0-9]{3}(?![0-9,])/g; // 5,20,000
const NO_CENTS = /(?<=[0-9][.,])--?(?=[^0-9]*$)/g; // 52.000,-
const FORCED_TEXT = /^(?:'(.*)|="(.*)")$/; // as Excel is told to keep a number's zeros
const PLAIN_NUMBER = /^[+-]?[0-9]{1,15}(?:[.,][0-9]{1,2})?$/;
const LONGEST_NUMBER = 100;

/** A number, or what is wrong with the cell that should have given it. */
export type Reading = number | Broken;

function textOf(cell: Cell): string {
  return plain(shown(cell)).replace(FORCED_TEXT, "$1$2");
}

function whyUnfilled(cell: Cell): Broken | undefined {
  if (typeof cell === "object") return cell;
  return cell === "" ? { problem: "is empty" } : undefined;
}

function asCode(text: string): number | undefined {
  return PLAIN_NUMBER.test(text) ? Number(text.replace(",", ".")) : undefined;
}

/** Finds a cell's category. The cells 1, 1.0 and 01 are one, unless categories differ so. */
export class Categories {
  readonly size: number;
  private readonly byText: Map<string, number>;
  private readonly byCode = new Map<number | undefined, number | undefined>();
  private readonly unknown: Broken;

  constructor(categories: readonly string[]) {
    this.size = categories.length;
    this.byText = new Map(categories.map((name, i) => [plain(name), i]));
    for (const [text, i] of this.byText) {
      const code = asCode(text);
      if (code !== undefined) this.byCode.set(code, this.byCode.has(code) ? undefined : i);
    }
    this.unknown = { problem: `is not ${listed(categories.map(quoted), "or")}` };
  }

  readonly find = cached((cell: Cell): number | undefined => {
    const text = textOf(cell);
    return (
      this.byText.get(plain(shown(cell))) ?? this.byText.get(text) ?? this.byCode.get(asCode(text))
    );
  });

  read(cell: Cell): Reading {
    return whyUnfilled(cell) ?? this.find(cell) ?? this.unknown;
  }
}

/** Returns the parts of a number that is written as text. */
function numeral(cell: Cell): Numeral | undefined {
  // Compatibility forms would turn 10² into 102.
  if (typeof cell !== "string" || cell.length > LONGEST_NUMBER || /[²³¹⁰-₉]/.test(cell)) return;
  const text = textOf(cell);
  const bare = text
    .replace(CURRENCY_WORD, "")
    .replace(NO_CENTS, "00")
    .replace(LAKHS, (digits) => digits.replaceAll(",", ""));
  const parts = parseNumeral(bare.toUpperCase());
  if (!parts) return;
  const unit = CURRENCY_WORD.exec(text)?.[0] ?? parts.unit.toLowerCase();
  return { ...parts, unit: SIGNS.get(unit) ?? unit };
}

export function isNumber(cell: Cell): boolean {
  return typeof cell === "number" || TRUTH.has(textOf(cell)) || numeral(cell) !== undefined;
}

const isAmbiguous = (parts: Numeral) => new Set(parts.readings.values()).size > 1;
const writtenMark = (parts: Numeral): Mark => (parts.digits.at(-4) === "," ? "," : ".");
const only = (marks: Set<Mark>) => (marks.size === 1 ? [...marks][0] : undefined);

/** Reads a measure's cells. All of them together settle what 52,000 or 52.000 means. */
export class Numbers {
  /** The decimal marks that this column's unambiguous cells have. */
  readonly marks: Set<Mark>;
  /** Those of all the columns. */
  tableMarks = new Set<Mark>();
  private readonly low: number;
  private readonly high: number;
  private readonly numerals = new Map<Cell, Numeral>();
  private readonly fractionsFit: boolean;
  private readonly currency: string;

  constructor(
    readonly range: Range,
    cells: readonly Cell[],
    private readonly delimiter?: string,
  ) {
    [this.low, this.high] = [Number(range.min), Number(range.max)];
    for (const cell of new Set(cells)) {
      const parts = numeral(cell);
      if (parts) this.numerals.set(cell, parts);
    }
    const every = [...this.numerals.values()];
    const clear = every.filter((parts) => parts.readings.size === 1 && parts.unit !== "%");
    this.marks = new Set(clear.flatMap((parts) => [...parts.readings.keys()]));
    this.fractionsFit = every.some(
      (parts) => isAmbiguous(parts) && this.fits(Number(parts.readings.get(writtenMark(parts)))),
    );
    this.currency = every.find((parts) => !["", "%"].includes(parts.unit))?.unit ?? "";
  }

  /** A formula's result may miss a limit in its 16th digit, which no spreadsheet shows. */
  private fits(value: number): boolean {
    return [value, Number(value.toPrecision(15))].some((x) => this.low <= x && x <= this.high);
  }

  /** Returns the decimal mark of a number whose one mark is followed by three digits. */
  private decimalMark(parts: Numeral): Mark | undefined {
    const mark = writtenMark(parts);
    if (this.marks.size === 1) return only(this.marks);
    if (Math.max(-this.low, this.high) < 1000 && !this.marks.size) return mark;
    if (!this.fractionsFit) return otherMark(mark);
    if (this.tableMarks.size) return only(this.tableMarks);
    const isEnglish =
      ["$", "£", "₹"].includes(parts.unit) || (this.delimiter === "," && !parts.unit);
    return mark === "," && isEnglish ? "." : undefined;
  }

  private percentage(value: number): Reading {
    if (/%|per ?cent/.test(plain(this.range.unit))) return value;
    if (Math.max(-this.low, this.high) > 2) {
      return { problem: "is a percentage; write it as a plain number" };
    }
    return Number.isFinite(value) ? Number(plainDigits(value, -2)) : value;
  }

  value(cell: Cell): Reading {
    if (typeof cell === "number") return cell;
    const parts = this.numerals.get(cell);
    if (!parts)
      return whyUnfilled(cell) ?? TRUTH.get(textOf(cell)) ?? { problem: "is not a number" };
    if (!["", "%", this.currency].includes(parts.unit)) {
      return { problem: "is in another currency than a cell above it" };
    }
    const mark = isAmbiguous(parts) ? this.decimalMark(parts) : [...parts.readings.keys()][0];
    if (!mark) {
      return {
        problem: `is ambiguous, since its "${writtenMark(parts)}" may mark decimals or thousands; write thousands without a mark, or add a 0 to the decimals`,
      };
    }
    const value = Number(parts.readings.get(mark));
    return parts.unit === "%" ? this.percentage(value) : value;
  }

  /** Returns the cell's steps above the measure's minimum. */
  readonly read = cached((cell: Cell): Reading => {
    const value = this.value(cell);
    if (typeof value !== "number") return value;
    if (this.fits(value)) return stepsOf(value, this.range);
    if (value < this.low) return { problem: `is below the least allowed, ${this.range.min}` };
    return { problem: `is above the most allowed, ${this.range.max}` };
  });
}
