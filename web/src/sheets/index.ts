/**
 * Reads a contributor's table, as people keep it.
 *
 * `pfe survey answer` has a twin of these modules, in pfe_schemes/surveys/sheets/. Change the two
 * together: the cases in tests/surveys/sheet_cases.py hold them to the same results and words.
 */

import { at } from "../core/lists";
import type { Questions } from "../survey";
import { Categories, Numbers } from "./columns";
import { type Grid, Refusal, SAVE_AS } from "./grid";
import { columnNames, findHeader, type Header } from "./header";
import { type Line, LineReader, tooManyRows } from "./lines";
import { type Kind, sortLines } from "./people";
import { textGrids } from "./text";
import { listed, quoted, shown } from "./wording";
import { sheetGrids } from "./workbook";

export { Refusal };
export { SeveralSheets } from "./header";

const MAX_BYTES = 64 << 20;
const DOUBTFUL = "looks like a total; delete it, or if it is a person's, move it to the top";

export interface Rows {
  /** Each person's group, by its number. */
  groups: number[];
  /** Each person's measures, in steps above their minimums. */
  steps: number[][];
  /** What was left out. */
  notes: string[];
}

/** A cell to correct, or a whole row if it has no column. */
export interface Fault {
  row: number;
  column: string;
  problem: string;
  holds: string;
}

export class Faults extends Refusal {
  constructor(
    readonly faults: Fault[],
    readonly sheet?: string,
  ) {
    super("some cells need correcting");
  }
}

async function readGrids(file: Blob): Promise<Grid[]> {
  if (file.size > MAX_BYTES) {
    throw new Refusal(
      `it has over ${MAX_BYTES >> 20} MiB, which is the limit; delete the columns that are not needed`,
    );
  }
  const buffer = await file.arrayBuffer().catch((cause: unknown) => {
    throw new Refusal("it cannot be opened; choose it again", { cause });
  });
  const data = new Uint8Array(buffer);
  const start = String.fromCharCode(...data.subarray(0, 4));
  if (start === "PK\x03\x04") return sheetGrids(data);
  if (start === "\xd0\xcf\x11\xe0") {
    throw new Refusal(`it is an old .xls workbook, or has a password; ${SAVE_AS}, without one`);
  }
  return textGrids(data);
}

function leftOut(rows: number[], why: string): string {
  const numbers = listed(rows.map(String));
  return `${rows.length === 1 ? `row ${numbers} is` : `rows ${numbers} are`} left out, as ${why}`;
}

function notesOn(grids: Grid[], header: Header, above: number[], kinds: Map<Kind, Line[]>) {
  const notes: string[] = [];
  const { sheet } = header.grid;
  if (sheet !== undefined && grids.length > 1)
    notes.push(`only the sheet ${quoted(sheet)} is read`);
  if (above.length) notes.push(leftOut(above, "a title"));
  for (const [kind, lines] of kinds) {
    const rows = lines.map((line) => line.number);
    if (kind !== "person" && kind !== "doubtful") notes.push(leftOut(rows, kind));
  }
  return notes;
}

const wholeRow = (line: Line, problem: string) => ({
  row: line.number,
  column: "",
  problem,
  holds: "",
});

/** Returns each person's cells, as categories' numbers and steps, and the faults. */
function readCells(people: Line[], names: string[], columns: (Categories | Numbers)[]) {
  const faults: Fault[] = [];
  const read = people.map((line) => {
    if (line.fault) faults.push(wholeRow(line, line.fault));
    return (line.fault ? [] : line.cells).map((cell, i) => {
      const reading = at(columns, i).read(cell);
      if (typeof reading === "number") return reading;
      faults.push({ row: line.number, column: at(names, i), ...reading, holds: shown(cell) });
      return NaN;
    });
  });
  return { read, faults };
}

/** Reads a CSV file or a workbook, or throws a `Refusal` that says what to correct. */
export async function readRows(questions: Questions, file: Blob, sheet?: string): Promise<Rows> {
  const grids = await readGrids(file);
  const header = findHeader(questions, grids, sheet);
  const groupings = questions.groups.map(([, categories]) => new Categories(categories));
  const { above, lines } = new LineReader(header, groupings).read(questions.max_rows);
  const measures = questions.measures.map(([, range], i) => {
    const cells = lines.map((line) => at(line.cells, groupings.length + i));
    return new Numbers(range, cells, header.grid.delimiter);
  });
  for (const numbers of measures) {
    numbers.tableMarks = new Set(measures.flatMap((other) => [...other.marks]));
  }

  const kinds = new Map<Kind, Line[]>();
  for (const [i, kind] of sortLines(lines, groupings, measures).entries()) {
    if (!kinds.has(kind)) kinds.set(kind, []);
    kinds.get(kind)?.push(at(lines, i));
  }
  const people = kinds.get("person") ?? [];
  if (people.length > questions.max_rows) throw tooManyRows(questions.max_rows);
  const { read, faults } = readCells(people, columnNames(questions), [...groupings, ...measures]);
  for (const line of kinds.get("doubtful") ?? []) faults.push(wholeRow(line, DOUBTFUL));
  if (faults.length)
    throw new Faults(
      faults.sort((a, b) => a.row - b.row),
      header.grid.sheet,
    );
  if (!people.length) throw new Refusal("it has the names of the columns, but no rows below them");

  return {
    groups: read.map((cells) => groupings.reduce((n, g, i) => n * g.size + at(cells, i), 0)),
    steps: read.map((cells) => cells.slice(groupings.length)),
    notes: notesOn(grids, header, above, kinds),
  };
}
