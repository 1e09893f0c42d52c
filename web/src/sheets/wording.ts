/** Cells and lists, as a message shows them, and names as they are compared. */

import type { Cell } from "./grid";

const MOST_LISTED = 12;
// eslint-disable-next-line no-control-regex -- Python counts these as spaces too
const SPACES = /[\p{White_Space}\x1c-\x1f]+/u;

export function isBlank(text: string): boolean {
  return text.replace(SPACES, "") === "";
}

/** Returns text without the differences of case, spacing and form that people overlook. */
export function plain(text: string): string {
  const folded = text.normalize("NFKC").toUpperCase().toLowerCase();
  const unified = folded
    .replace(/[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]/g, "")
    .replace(/[\u2010-\u2015\u2212]/g, "-")
    .replace(/[\u2018\u2019]/g, "'")
    .replaceAll("_", " ");
  return unified.split(SPACES).filter(Boolean).join(" ");
}

export function shown(cell: Cell): string {
  return typeof cell === "object" ? "" : String(cell).trim();
}

export function quoted(text: string): string {
  return `"${text.replace(/(?! )[\p{C}\p{Z}]/gu, "\ufffd")}"`;
}

export function thousands(count: number): string {
  return count.toLocaleString("en");
}

/** Returns a phrase such as "a, b and c", with the first few of many. */
export function listed(items: readonly string[], word = "and"): string {
  const more = items.length - MOST_LISTED;
  const all = more > 0 ? [...items.slice(0, MOST_LISTED), `${thousands(more)} more`] : [...items];
  const last = all.pop() ?? "";
  return all.length ? `${all.join(", ")} ${word} ${last}` : last;
}
