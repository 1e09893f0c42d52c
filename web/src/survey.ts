/** A survey, as `pfe survey page` puts it in the page. */

import { sha256 } from "@noble/hashes/sha2.js";
import { hexToBytes } from "@noble/hashes/utils.js";
import { join, sized } from "./core/container";

/** The numbers are plain decimals. */
export interface Range {
  min: string;
  max: string;
  step: string;
  unit: string;
}

export interface Questions {
  max_rows: number;
  groups: [name: string, categories: string[]][];
  measures: [name: string, range: Range][];
}

export interface Terms extends Questions {
  title: string;
  round: string;
  organiser: string;
  send_to: string;
  contributors: string[];
  min_contributors: number;
  min_rows: number;
}

export interface Survey {
  /** The JSON of `Terms`, whose very bytes the survey's id covers. */
  terms: string;
  trustees: string[];
  threshold: number;
  /** The length of the trustees' rows. */
  n: number;
  /** These are in hex: the committee's id, h, and the hᵢ that the survey uses. */
  committee: string;
  h: string;
  keys: string[];
}

/** Hashes fields so that no two lists of them look alike. */
export function hash(...fields: (Uint8Array | string)[]): Uint8Array {
  return sha256(join(fields.map((field) => sized(field, 8))));
}

export function termsOf(survey: Survey): Terms {
  return JSON.parse(survey.terms) as Terms;
}

export function idOf(survey: Survey): Uint8Array {
  return hash("pfe/1/survey/survey", hexToBytes(survey.committee), survey.terms);
}

export function inFives(text: string): string {
  return text.replace(/.{5}(?=.)/g, "$& ");
}

export function fingerprintOf(survey: Survey): string {
  const id = idOf(survey).reduce((number, byte) => 256n * number + BigInt(byte), 0n);
  return inFives((id % 10n ** 60n).toString().padStart(60, "0"));
}

/** Returns the categories of each group, in the order of the groups' numbers. */
export function groupsOf({ groups }: Questions): string[][] {
  return groups.reduce<string[][]>(
    (heads, [, categories]) => heads.flatMap((head) => categories.map((last) => [...head, last])),
    [[]],
  );
}
