/** Numbers as people write them. The twin is `parse_numeral`, in pfe_framework/_tables/. */

const PLAIN = /^(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:E[+-]?[0-9]+)?$/;
const GROUPED = /^([1-9][0-9]{0,2}([., '])[0-9]{3}(?:\2[0-9]{3})*)(?:([.,])([0-9]+))?$/;
const AFFIXED = /^([^0-9.,]*)(?![^0-9.,])(.*[0-9]\.?)([^0-9]*)$/;
const UNIT = /%(?!.*N)|(?:US|[ACR])?\$|[£¥€₹₩₽₺₪₫₴₦₱฿]/;
/** The signs that may stand around the digits, N, and what they put before the number. */
const SIGNS = new Map(Object.entries({ N: "", "+N": "", "-N": "-", "N-": "-", "(N)": "-" }));

export type Mark = "." | ",";

export interface Numeral {
  /** Its digits, with their marks. */
  digits: string;
  /** Its plain form under each decimal mark that fits. 1,234 has two. */
  readings: Map<Mark, string>;
  /** A currency sign, %, or nothing. */
  unit: string;
}

export function otherMark(mark: Mark): Mark {
  return mark === "." ? "," : ".";
}

/** Returns the parts of plain text in capitals, if it is a number under either decimal mark. */
export function parseNumeral(text: string): Numeral | undefined {
  const [, before = "", digits, after = ""] = AFFIXED.exec(text) ?? [];
  const signs = `${before}N${after}`.replaceAll(" ", "");
  const sign = SIGNS.get(signs.replace(UNIT, ""));
  if (digits === undefined || sign === undefined) return undefined;
  const [, whole, separator = "", point, fraction = ""] = GROUPED.exec(digits) ?? [];
  const readings = new Map<Mark, string>();
  for (const mark of [".", ","] as const) {
    const pointed = digits.replaceAll(mark, ".");
    if (!digits.includes(otherMark(mark)) && PLAIN.test(pointed)) {
      readings.set(mark, sign + pointed);
    } else if (whole !== undefined && separator !== mark && (point ?? mark) === mark) {
      readings.set(mark, `${sign}${whole.replaceAll(separator, "")}.${fraction}`);
    }
  }
  return readings.size ? { digits, readings, unit: UNIT.exec(signs)?.[0] ?? "" } : undefined;
}
