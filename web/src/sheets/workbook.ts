/**
 * Workbooks. The twin of this module is pfe_framework/_tables/xlsx_files.py.
 *
 * Libraries that return a sheet's values alone are not used: they do not show which rows are
 * hidden, and cannot tell a formula that has no value from an empty cell.
 */

import { at } from "../core/lists";
import { plainDigits } from "./decimals";
import { type Cell, type Grid, type GridRow, Refusal, SAVE_AS } from "./grid";
import { isBlank } from "./wording";
import { damage, type Element, elements, named, openArchive, visitElements } from "./xml";

const MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const DAY = 86_400_000;
const UNCALCULATED = {
  problem:
    "is a formula that has not been calculated; open the workbook in Excel or LibreOffice, calculate it and save it",
};
const ONLY_ZEROS = {
  problem:
    "is a formula that may not have been calculated, since every formula in the sheet gives 0; calculate the workbook, or save the sheet as CSV",
};

interface Workbook {
  texts: string[];
  /** The number format of each style. */
  formats: string[];
  countsFrom1904: boolean;
  awaitsCalculation: boolean;
}

const isTrue = (flag: string | undefined) => flag === "1" || flag === "true";

/** Returns the text of a shared or an inline string, without its phonetic guides. */
function textOf(item: Element | undefined): string {
  const runs = [item, ...named(item, "r")].flatMap((run) => named(run, "t"));
  return runs.map((run) => run.text).join("");
}

function builtInFormat(id: number): string {
  const isDate = [
    [14, 22],
    [27, 36],
    [45, 47],
    [50, 58],
    [71, 81],
  ].some((range) => at(range, 0) <= id && id <= at(range, 1));
  if (isDate) return "yyyy";
  return id === 9 || id === 10 ? "0%" : "0";
}

function readFormats(styles: Uint8Array | undefined): string[] {
  const custom = named(elements(styles, "numFmts")[0], "numFmt");
  const codes = new Map(
    custom.map((f) => [Number(f.attributes.numFmtId), f.attributes.formatCode]),
  );
  return named(elements(styles, "cellXfs")[0], "xf").map((style) => {
    const id = Number(style.attributes.numFmtId ?? 0);
    return codes.get(id)?.slice(0, 1024) ?? builtInFormat(id);
  });
}

function isDateFormat(code: string): boolean {
  const first = at(code.split(";"), 0).replace(/"[^"]*"|\[(?!hh?\]|mm?\]|ss?\])[^\]]*\]/g, "");
  return /(?<![_\\])[dmhys]/i.test(first);
}

function dateText(days: number, book: Workbook): Cell {
  const epoch = book.countsFrom1904
    ? Date.UTC(1904, 0, 1)
    : Date.UTC(1899, 11, days < 60 ? 31 : 30);
  const moment = new Date(epoch + Math.round(days * DAY));
  const year = moment.getUTCFullYear();
  if (!(year >= 1 && year <= 9999)) return { problem: "is a date that is out of range" };
  const text = moment.toISOString().slice(0, 19).replace("T", " ");
  return days >= 0 && days < 1 ? text.slice(11) : text.replace(" 00:00:00", "");
}

function formatted(text: string, code: string, book: Workbook): Cell {
  const value = Number(text);
  if (!Number.isFinite(value)) throw damage();
  // An id such as 007 is often a number whose format adds the zeros.
  if (/^00+$/.test(code) && /^[0-9]+$/.test(text)) return text.padStart(code.length, "0");
  if (isDateFormat(code)) return dateText(value, book);
  return code.replace(/"[^"]*"|[\\_]./g, "").includes("%") ? `${plainDigits(value, 2)}%` : value;
}

/** Returns what a cell holds, or undefined if it has no value at all. */
function stored(cell: Element, book: Workbook): Cell | undefined {
  const { t: type = "n", s: style = "0" } = cell.attributes;
  const text = named(cell, "v")[0]?.text;
  if (type === "inlineStr") return textOf(named(cell, "is")[0]);
  if (type === "str") return text;
  if (!text) return undefined;
  if (type === "n") return formatted(text, book.formats[Number(style)] ?? "0", book);
  if (type === "b") return Number(text) ? "TRUE" : "FALSE";
  if (type === "d") return text.replace(/T00:00:00.*/, "").replace("T", " ");
  if (type === "e") {
    return { problem: `${text === "#N/A" ? "is missing: it " : ""}holds a spreadsheet's error` };
  }
  const shared = book.texts[Number(text)];
  if (shared === undefined) throw damage();
  return shared;
}

/** Returns the column of a reference such as AB12, from 0. */
function columnOf(reference: string): number {
  const letters = /^[A-Z]{1,3}/.exec(reference.toUpperCase().replaceAll("$", ""))?.[0];
  if (!letters) throw damage();
  return Array.from(letters).reduce((n, letter) => 26 * n + letter.charCodeAt(0) - 64, 0) - 1;
}

class Sheet implements Grid {
  private onlyZeros?: boolean;

  constructor(
    readonly sheet: string,
    private readonly xml: Uint8Array,
    private readonly book: Workbook,
  ) {}

  /** Whether every formula gives 0, as programs that cannot calculate store it. */
  private hasOnlyZeros(): boolean {
    if (this.onlyZeros === undefined) {
      visitElements(this.xml, "c", (cell) => {
        this.onlyZeros = !named(cell, "f").length || Number(named(cell, "v")[0]?.text ?? 0) === 0;
        return this.onlyZeros;
      });
    }
    return this.onlyZeros ?? false;
  }

  private value(cell: Element, isFormula: boolean): Cell {
    const value = stored(cell, this.book);
    if (isFormula && (this.book.awaitsCalculation || value === undefined)) return UNCALCULATED;
    const isZero = (cell.attributes.t ?? "n") === "n" && Number(named(cell, "v")[0]?.text) === 0;
    if (isFormula && isZero && this.hasOnlyZeros()) return ONLY_ZEROS;
    if (typeof value !== "string") return value ?? "";
    return value.replace(/_x([0-9A-Fa-f]{4})_/g, (_, hex: string) =>
      String.fromCharCode(parseInt(hex, 16)),
    );
  }

  visit(visitor: (row: GridRow) => boolean): void {
    let last = 0;
    const arrayEnds = new Map<number, number>(); // an array formula is in its first cell alone
    visitElements(this.xml, "row", (row) => {
      const number = Number(row.attributes.r ?? last + 1);
      const disorder = () => new Refusal(`its rows or cells are out of order, after row ${last}`);
      if (!(number > last)) throw disorder();
      const values = new Map<number, Cell>();
      let column = -1;
      for (const cell of named(row, "c")) {
        column = cell.attributes.r ? columnOf(cell.attributes.r) : column + 1;
        if (values.has(column)) throw disorder();
        const [formula] = named(cell, "f");
        if (formula?.attributes.t === "array" || formula?.attributes.t === "dataTable") {
          const corner = formula.attributes.ref?.split(":").pop() ?? "";
          const end = Number(/[0-9]*$/.exec(corner)?.[0]) || Infinity;
          for (let i = column; i <= columnOf(corner); i++) arrayEnds.set(i, end);
        }
        values.set(column, this.value(cell, !!formula || number <= (arrayEnds.get(column) ?? 0)));
      }
      last = number;
      const filled = [...values].filter(([, cell]) => typeof cell !== "string" || !isBlank(cell));
      const cells = new Map(filled.sort(([a], [b]) => a - b));
      return visitor({ number, cells, width: 0, isHidden: isTrue(row.attributes.hidden) });
    });
  }
}

function awaitsCalculation(flags: Element["attributes"] = {}): boolean {
  const isManual = flags.calcMode === "manual" && !isTrue(flags.calcOnSave ?? "1");
  return isTrue(flags.fullCalcOnLoad) || !isTrue(flags.calcCompleted ?? "1") || isManual;
}

/** Returns a grid for each visible sheet. */
export async function sheetGrids(data: Uint8Array): Promise<Grid[]> {
  const { names, unpack } = await openArchive(data);
  const main = names.find((name) => name.endsWith("workbook.xml"));
  const [root] = elements(await unpack(main), "workbook");
  if (!main || !Object.values(root?.attributes ?? {}).includes(MAIN)) {
    throw new Refusal(`it is a zip file, but not an .xlsx workbook; ${SAVE_AS}`);
  }
  const linksName = main.replace(/[^/]*$/, "_rels/$&.rels");
  const links = elements(await unpack(linksName), "Relationship").map(({ attributes }) => ({
    id: attributes.Id,
    type: attributes.Type?.split("/").pop(),
    part: new URL(attributes.Target ?? "", `file:///${main}`).pathname.slice(1),
  }));
  const textsPart = links.find((link) => link.type === "sharedStrings")?.part;
  const book: Workbook = {
    texts: [],
    formats: readFormats(await unpack("xl/styles.xml")),
    countsFrom1904: isTrue(named(root, "workbookPr")[0]?.attributes.date1904),
    awaitsCalculation: awaitsCalculation(named(root, "calcPr")[0]?.attributes),
  };
  const texts = await unpack(textsPart);
  if (texts) visitElements(texts, "si", (item) => book.texts.push(textOf(item)) > 0);

  const sheets: Grid[] = [];
  for (const { attributes } of named(named(root, "sheets")[0], "sheet")) {
    const link = links.find(({ id }) => id === attributes.id);
    if (link?.type !== "worksheet" || (attributes.state ?? "visible") !== "visible") continue;
    const xml = await unpack(link.part);
    if (!xml) throw damage();
    sheets.push(new Sheet(attributes.name ?? "", xml, book));
  }
  return sheets;
}
