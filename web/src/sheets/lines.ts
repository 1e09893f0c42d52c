/** The rows below a header, cut down to what is needed to tell a person from a total or a note. */

import { at, best, cached, times } from "../core/lists";
import { type Categories, isNumber } from "./columns";
import { type Cell, type GridRow, Refusal } from "./grid";
import type { Header } from "./header";
import { plain, shown, thousands } from "./wording";

/** How many rows a table may have beyond the survey's most people, blank ones included. */
const SPARE_ROWS = 1 << 20;
/** How many of those may be filled. */
const SPARE_LINES = 1000;

const WORD =
  "(?:(?:grand|sub|overall)[ -]?)?(?:totals?|sum|average|mean|totale|totaal|totalt|summa|suma" +
  "|somme|moyenne|(?:gesamt|zwischen)?summe|gesamt(?:ergebnis)?|mittelwert|total général)";
const TOTAL = new RegExp(`^${WORD} ?:?$`);
const MAYBE_TOTAL = new RegExp(`^${WORD}[ :]| ${WORD} ?:?$`);
const REMARK = /^[#*]|:|^\S+ \S+ \S/;
const LABELS = ["total", "maybe total", "text", "none"] as const;

type Label = (typeof LABELS)[number];

export interface Line {
  number: number;
  /** Those of the groupings, and then of the measures. An empty one is "". */
  cells: Cell[];
  /** What its first cell, or a cell in place of a category, says. */
  label: Label;
  /** Whether it holds only a sentence, or only text that stands apart from the table. */
  isRemark: boolean;
  isHeader: boolean;
  /** What is wrong with the row as a whole, if it is a person's. */
  fault: string;
  width: number;
}

export function tooManyRows(maxRows: number): Refusal {
  return new Refusal(`it has over ${thousands(maxRows)} rows, which is this survey's limit`);
}

const lastColumn = (row: GridRow) => [...row.cells.keys()].pop() ?? 0;

export class LineReader {
  private readonly places: number[];
  private readonly names: string[];

  constructor(
    private readonly header: Header,
    private readonly groupings: readonly Categories[],
  ) {
    this.places = header.places.map((places) => at(places, 0));
    this.names = this.picked(header.row).map((cell) => plain(shown(cell)));
  }

  private picked(row: GridRow): Cell[] {
    return this.places.map((column) => row.cells.get(column) ?? "");
  }

  /** Whether these cells are all categories and numbers. */
  private isPerson(cells: Cell[]): boolean {
    const known = this.groupings.every((g, i) => g.find(at(cells, i)) !== undefined);
    return known && cells.slice(this.groupings.length).every(isNumber);
  }

  private readonly label = cached((cell: Cell): Label => {
    const text = plain(shown(cell));
    if (!text || isNumber(cell) || this.groupings.some((g) => g.find(cell) !== undefined)) {
      return "none";
    }
    if (TOTAL.test(text)) return "total";
    return MAYBE_TOTAL.test(text) ? "maybe total" : "text";
  });

  /** Whether two stray quotation marks have made one cell of several people's rows. */
  private swallowsRows(row: GridRow): boolean {
    const { delimiter } = this.header.grid;
    const hasBreak = (cell: Cell) => typeof cell === "string" && cell.includes("\n");
    if (delimiter === undefined || ![...row.cells.values()].some(hasBreak)) return false;
    const text = times(row.width, (i) => (row.cells.get(i) ?? "") as string).join(delimiter);
    const lines = text.split("\n").map((line) => line.split(delimiter));
    const measures = this.places.slice(this.groupings.length);
    return lines.filter((line) => measures.every((i) => isNumber(line[i] ?? ""))).length > 1;
  }

  private wrongWidth(width: number): string {
    const cells = width === 1 ? "1 cell" : `${thousands(width)} cells`;
    return `has ${cells}, and the row of names has ${thousands(this.header.row.width)}; a cell may be missing, or hold the mark that separates cells`;
  }

  private fault(row: GridRow): string {
    if (row.isHidden) {
      return "is hidden, perhaps by a filter; show it if it counts, and otherwise delete it";
    }
    if (this.swallowsRows(row)) {
      return "has quotation marks that join it with the rows below it; remove them";
    }
    const { width } = this.header.row;
    return width && lastColumn(row) >= width ? this.wrongWidth(row.width) : "";
  }

  private line(row: GridRow, standsApart: boolean): Line {
    const cells = this.picked(row);
    const [first = ""] = row.cells.values();
    const labels = [first, ...cells.slice(0, this.groupings.length)].map(this.label);
    const label = LABELS.find((one) => labels.includes(one)) ?? "none";
    const text = label === "none" ? "" : plain(shown(first));
    const isComment = text.startsWith("# ") && !cells.some(isNumber);
    const isAlone = text !== "" && row.cells.size === 1;
    return {
      number: row.number,
      cells,
      label,
      isRemark: isComment || (isAlone && (standsApart || REMARK.test(text))),
      isHeader: text !== "" && cells.every((cell, i) => plain(shown(cell)) === this.names[i]),
      fault: this.fault(row),
      width: row.width,
    };
  }

  /** Faults the rows whose cells may have slipped into other columns. */
  private checkWidths(lines: Line[]): void {
    const counts = new Map<number, number>();
    for (const { width } of lines) counts.set(width, (counts.get(width) ?? 0) + 1);
    const [usual = 0] = best([...counts], ([, count]) => [count]) ?? [];
    const allowed = [
      this.header.row.width,
      ...(usual > lastColumn(this.header.row) ? [usual] : []),
    ];
    for (const line of lines) {
      if (!allowed.includes(line.width)) line.fault ||= this.wrongWidth(line.width);
    }
  }

  /** Returns the numbers of the rows above the header, and the lines below it. */
  read(maxRows: number): { above: number[]; lines: Line[] } {
    const top = this.header.row.number;
    const above: number[] = [];
    const lines: Line[] = [];
    this.header.grid.visit((row) => {
      if (row.number > maxRows + SPARE_ROWS || lines.length > maxRows + SPARE_LINES) {
        throw tooManyRows(maxRows);
      }
      if (row.cells.size && row.number < top) {
        if (this.isPerson(this.picked(row))) {
          throw new Refusal(
            `row ${row.number} looks like a person's, but is above the names of the columns in row ${top}; move the names to the top`,
          );
        }
        above.push(row.number);
      } else if (row.cells.size && row.number > top) {
        const last = lines.at(-1);
        lines.push(this.line(row, !!last && (last.isRemark || row.number > last.number + 1)));
      }
      return true;
    });
    this.checkWidths(lines);
    return { above, lines };
  }
}
