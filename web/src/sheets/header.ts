/** Finds the sheet, the delimiter and the row that name a survey's columns. */

import { best } from "../core/lists";
import type { Questions } from "../survey";
import { type Grid, type GridRow, Refusal } from "./grid";
import { listed, plain, quoted, shown } from "./wording";

const ROWS_SEARCHED = 100;

export interface Header {
  grid: Grid;
  row: GridRow;
  /** For each grouping and then each measure, the columns that have its name. */
  places: number[][];
  hasRows: boolean;
}

export class SeveralSheets extends Refusal {
  constructor(readonly sheets: string[]) {
    super(
      `the sheets ${listed(sheets.map(quoted))} each have these columns; choose one of them, or copy all their rows to one`,
    );
  }
}

const found = (header: Header) => header.places.filter((places) => places.length).length;

/** The wider row wins, since a title may be the name of a survey's only column. */
const rank = (header: Header) => [found(header), header.row.cells.size];

export function columnNames({ groups, measures }: Questions): string[] {
  return [...groups, ...measures].map(([name]) => name);
}

/** Returns the names of each column. A measure's may be followed by its own unit. */
function spellingsOf({ groups, measures }: Questions): string[][] {
  return [
    ...groups.map(([name]) => [name]),
    ...measures.map(([name, { unit }]) => [name, `${name} (${unit})`, `${name} [${unit}]`]),
  ].map((forms) => forms.map(plain));
}

/** Returns the likeliest of the first rows, or else the fault that ended the search. */
function bestRow(grid: Grid, spellings: string[][]): Header | Refusal | undefined {
  const first: GridRow[] = [];
  let fault: Refusal | undefined;
  try {
    grid.visit((row) => first.push(row) < ROWS_SEARCHED);
  } catch (error) {
    // A wrong delimiter makes good quotation marks look stray.
    if (!(error instanceof Refusal) || grid.delimiter === undefined) throw error;
    fault = error;
  }
  const rows = first.filter((row) => row.cells.size);
  const headers = rows.map((row) => {
    const names = [...row.cells].map(([column, cell]) => ({ column, name: plain(shown(cell)) }));
    const places = spellings.map((known) =>
      names.filter(({ name }) => known.includes(name)).map(({ column }) => column),
    );
    return { grid, row, places, hasRows: row !== rows.at(-1) };
  });
  const top = best(headers, rank);
  return top && found(top) ? top : fault;
}

/** `sheet` is one that `SeveralSheets` has offered. */
export function findHeader(questions: Questions, grids: Grid[], sheet?: string): Header {
  const [names, spellings] = [columnNames(questions), spellingsOf(questions)];
  const chosen = grids.filter((grid) => sheet === undefined || grid.sheet === sheet);
  const results = chosen.map((grid) => bestRow(grid, spellings));
  const faults = results.filter((result) => result instanceof Refusal);
  if (faults[0] && faults.length === chosen.length) throw faults[0];
  const headers = results.filter((result) => result !== undefined && "places" in result);
  const top = best(headers, (header) => [found(header), Number(header.hasRows), ...rank(header)]);
  if (!top) {
    throw new Refusal(
      `none of its first ${ROWS_SEARCHED} rows names the columns; put a row with ${listed(names.map(quoted))} above the table`,
    );
  }
  const missing = names.filter((_, i) => !top.places[i]?.length).map(quoted);
  if (missing.length) {
    throw new Refusal(
      `it has no column named ${listed(missing, "or")}; rename a column, or add one`,
    );
  }
  const filled = headers.filter((header) => found(header) === names.length && header.hasRows);
  const sheets = filled.flatMap((header) => header.grid.sheet ?? []);
  if (sheets.length > 1) throw new SeveralSheets(sheets);
  const repeated = names.find((_, i) => top.places[i]?.length !== 1);
  if (repeated !== undefined) {
    throw new Refusal(`several columns are named ${quoted(repeated)}; rename all but one`);
  }
  return top;
}
