/** What the page shows of a spreadsheet: its totals, or what to correct. */

import { at } from "../core/lists";
import type { Fault } from "../sheets";
import { groupsOf, type Range, type Terms } from "../survey";
import { type Content, counted, series, strong, tag, theirs, visible, withAttributes } from "./dom";
import type { Corrections, Totals } from "./jobs";

const LONGEST_SHOWN = 60;

export function sentence(text: string): string {
  return `${text.charAt(0).toUpperCase()}${visible(text.slice(1))}.`;
}

function heading(scope: "row" | "col", ...content: Content[]): HTMLElement {
  return withAttributes(tag("th", ...content), { scope });
}

function measureCell(steps: number, count: number, { min, step }: Range): HTMLElement {
  const places = Math.max(...[min, step].map((decimal) => decimal.split(".")[1]?.length ?? 0));
  const digits = (value: number, most: number) =>
    value.toLocaleString("en", { maximumFractionDigits: most });
  const total = count * Number(min) + steps * Number(step);
  const average = digits(total / count, Number(step) >= 10 ? 0 : places + 1);
  return tag("td", digits(total, places), tag("small", "average ", tag("span", average)));
}

function totalsTable(terms: Terms, sums: number[][]): HTMLElement {
  const head = tag(
    "tr",
    heading("col", "Group"),
    heading("col", "People"),
    ...terms.measures.map(([name]) => heading("col", "Total ", theirs(name))),
  );
  const body = tag("tbody");
  for (const [group, categories] of groupsOf(terms).entries()) {
    const [, count = 0, ...steps] = at(sums, group);
    if (!count) continue;
    const name = categories.length ? series(categories.map(theirs), ", ") : ["Everyone"];
    const cells = terms.measures.map(([, range], i) => measureCell(at(steps, i), count, range));
    body.append(
      tag("tr", heading("row", ...name), tag("td", count.toLocaleString("en")), ...cells),
    );
  }
  const region = {
    class: "scroll",
    role: "region",
    tabindex: "0",
    "aria-label": "Totals by group",
  };
  return withAttributes(tag("div", tag("table", tag("thead", head), body)), region);
}

export function describeTotals(terms: Terms, fileName: string, { sums, notes }: Totals): Node[] {
  const counts = sums.map((cells) => at(cells, 1));
  const people = counted(
    counts.reduce((a, b) => a + b),
    "person",
    "people",
  );
  const empty = counts.filter((count) => !count).length;
  const items = notes.map((note) => tag("li", sentence(note)));
  return [
    tag(
      "p",
      strong(fileName),
      ` has ${people}. Here are their numbers, rounded and added up. Do they look right?`,
    ),
    ...(items.length ? [withAttributes(tag("ul", ...items), { class: "notes" })] : []),
    totalsTable(terms, sums),
    tag(
      "p",
      empty ? `You have nobody in ${counted(empty, "other group", "other groups")}. ` : "",
      "Your answer will hold these totals, and others that measure how spread out the numbers are, all locked. ",
      "It will hold no person's name or row.",
    ),
  ];
}

function describeFault({ row, column, problem, holds }: Fault): HTMLElement {
  const place = tag("strong", `Row ${row}`);
  if (!column) return tag("li", place, ` ${problem}.`);
  const short = holds.length > LONGEST_SHOWN ? `${holds.slice(0, LONGEST_SHOWN)}…` : holds;
  const subject = holds ? tag("q", theirs(short)) : "the cell";
  return tag("li", place, ", ", theirs(column), ": ", subject, ` ${visible(problem)}.`);
}

export function describeCorrections({ faults, count, sheet }: Corrections): Node[] {
  const more = count - faults.length;
  return [
    tag(
      "p",
      ...(sheet === undefined
        ? ["Correct the spreadsheet"]
        : ["Correct the sheet ", strong(sheet)]),
      ", save it, and choose it again. Nothing has left this computer.",
    ),
    tag("ul", ...faults.map(describeFault)),
    tag("p", more ? `There are ${more.toLocaleString("en")} more, below these rows.` : ""),
  ];
}
