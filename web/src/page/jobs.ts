/** What the page asks of its worker, and what it hears back. */

import type { Answer } from "../answer";
import type { Fault } from "../sheets";
import type { Survey } from "../survey";

export type Job =
  | { kind: "read"; survey: Survey; file: File; sheet?: string }
  | { kind: "lock"; survey: Survey; name: string; sums: number[][] };

export interface Totals {
  kind: "totals";
  sums: number[][];
  notes: string[];
}

export interface Corrections {
  kind: "corrections";
  /** The first few of `count`. */
  faults: Fault[];
  count: number;
  sheet?: string;
}

export type Reply =
  | Totals
  | Corrections
  | { kind: "sheets"; sheets: string[] }
  | { kind: "refusal"; message: string }
  | { kind: "progress"; share: number }
  | { kind: "answer"; answer: Answer }
  | { kind: "failure"; message: string };
