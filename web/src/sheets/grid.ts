/** Rows as a person sees them, among which the table has still to be found. */

/** A file that cannot be read as the survey's table. */
export class Refusal extends Error {}

/** A cell that has no value to give. It matters only in a column that is used. */
export interface Broken {
  problem: string;
}

export type Cell = string | number | Broken;

export interface GridRow {
  /** As a spreadsheet numbers it. */
  number: number;
  /** By column, from the left. Empty cells are left out. */
  cells: Map<number, Cell>;
  /** In a text file, how many cells it has, with the empty ones. */
  width: number;
  isHidden: boolean;
}

/** A sheet, or text that is cut at one delimiter. */
export interface Grid {
  /** Visits the rows from the top, for as long as the visitor returns true. */
  visit(visitor: (row: GridRow) => boolean): void;
  sheet?: string;
  delimiter?: string;
}

export const SAVE_AS = "save it as .xlsx or CSV";
