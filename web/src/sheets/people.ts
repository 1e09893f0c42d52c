/** Tells the rows of people from totals, notes and repeated names of columns. */

import { at } from "../core/lists";
import type { Categories, Numbers } from "./columns";
import type { Line } from "./lines";

export type Kind = "person" | "doubtful" | "a total" | "a note" | "the names of the columns";

/** The sums of the people so far: of all, and of those since the last total. */
class Sums {
  count = 0;
  private readonly sums: { all: number; run: number; slack: number }[];

  constructor(measures: readonly Numbers[]) {
    this.sums = measures.map(({ range }) => ({ all: 0, run: 0, slack: Number(range.step) / 2 }));
  }

  add(values: number[]): void {
    this.count += 1;
    for (const [i, value] of values.entries()) {
      if (!Number.isFinite(value)) continue;
      at(this.sums, i).all += value;
      at(this.sums, i).run += value;
    }
  }

  endRun(): void {
    for (const sum of this.sums) sum.run = 0;
  }

  /** Returns, for each value that is a number other than 0, whether it is such a sum. */
  matches(values: number[]): boolean[] {
    return values.flatMap((value, i) => {
      const { all, run, slack } = at(this.sums, i);
      if (!Number.isFinite(value) || value === 0) return [];
      return [Math.min(Math.abs(value - all), Math.abs(value - run)) <= slack];
    });
  }
}

/** Returns what each line is. A person's may still have cells to correct. */
export function sortLines(lines: Line[], groupings: Categories[], measures: Numbers[]): Kind[] {
  const count = groupings.length;
  const sums = new Sums(measures);

  const valuesOf = (line: Line) =>
    measures.map((numbers, i) => {
      const value = numbers.value(at(line.cells, count + i));
      return typeof value === "number" ? value : NaN;
    });

  function isWhole(line: Line): boolean {
    if (!count) return line.label !== "total" && !valuesOf(line).some(Number.isNaN);
    return groupings.every((grouping, i) => grouping.find(at(line.cells, i)) !== undefined);
  }

  function kindOf(line: Line, values: number[], isBelow: boolean): Kind {
    const saysTotal = line.label === "total" || line.label === "maybe total";
    if (isWhole(line)) {
      const isBare = !count && line.label === "none" && line === lines.at(-1);
      const matches = saysTotal || (isBare && sums.count > 2) ? sums.matches(values) : [];
      return matches.length && matches.every(Boolean) ? "doubtful" : "person";
    }
    if (line.isHeader) return "the names of the columns";
    const hasNoGroup = line.cells.slice(0, count).every((cell) => cell === "");
    const isBare = isBelow && hasNoGroup && line.label === "none" && sums.count > 1;
    if ((saysTotal || isBare) && sums.matches(values).some(Boolean)) return "a total";
    if (isBelow && line.label === "total") return "a total";
    return isBelow && line.isRemark ? "a note" : "person";
  }

  const lastWhole = lines.findLast(isWhole)?.number ?? Infinity;
  return lines.map((line) => {
    const values = valuesOf(line);
    const kind = kindOf(line, values, line.number > lastWhole);
    if (kind === "person") sums.add(values);
    else sums.endRun();
    return kind;
  });
}
