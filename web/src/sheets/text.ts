/** CSV and its relatives. The twin of this module is pfe_framework/_tables/grids.py. */

import Papa from "papaparse";
import { type Cell, type Grid, type GridRow, Refusal, SAVE_AS } from "./grid";
import { isBlank, thousands } from "./wording";

const MAX_LINE = 1 << 20;
const DELIMITER_HINT = /^"?sep=([^\n"])"?\n/i; // which Excel does not show

/** Returns the encoding that the framework's reader of tables would choose. */
function encodingOf(data: Uint8Array): string {
  const start = data.subarray(0, 1024);
  const [first, second] = start;
  if (first === 0xff && second === 0xfe) return "utf-16le";
  if (first === 0xfe && second === 0xff) return "utf-16be";
  if (start.filter((byte) => byte === 0).length > start.length / 4) {
    return first === 0 ? "utf-16be" : "utf-16le";
  }
  const hasUtf8 = /[^\p{ASCII}\ufffd]/u.test(
    new TextDecoder("utf-8", { ignoreBOM: true }).decode(data),
  );
  return hasUtf8 ? "utf-8" : "windows-1252";
}

function checkLines(text: string): void {
  for (let start = 0; start + MAX_LINE < text.length;) {
    const end = text.lastIndexOf("\n", start + MAX_LINE);
    if (end < start) {
      throw new Refusal(`a line has over ${thousands(MAX_LINE)} characters, which is the limit`);
    }
    start = end + 1;
  }
}

function visitRows(text: string, delimiter: string, visitor: (row: GridRow) => boolean): void {
  const mark = `\\u${delimiter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const besideQuotes = new RegExp(`(?<![^${mark}\\n]) +(?=")|(?<=") +(?![^${mark}\\n])`, "g");
  let number = 0;
  Papa.parse<string[]>(text.replace(besideQuotes, ""), {
    delimiter,
    newline: "\n",
    fastMode: false,
    step({ data, errors }, parser) {
      number += 1;
      if (errors.length) {
        throw new Refusal(`row ${number} has a stray or unclosed quotation mark; remove it`);
      }
      const cells = new Map<number, Cell>();
      for (const [column, cell] of data.entries()) if (!isBlank(cell)) cells.set(column, cell);
      if (!visitor({ number, cells, width: data.length, isHidden: false })) parser.abort();
    },
  });
}

/** Returns a grid for each delimiter that the text may have. */
export function textGrids(data: Uint8Array): Grid[] {
  const decoded = new TextDecoder(encodingOf(data)).decode(data);
  if (decoded.includes("\0")) {
    throw new Refusal(`it is neither a workbook nor text, since it holds NUL bytes; ${SAVE_AS}`);
  }
  if (isBlank(decoded)) throw new Refusal("it is empty");
  const whole = decoded.replace(/\r\n?/g, "\n").slice(0, decoded.endsWith("\x1a") ? -1 : undefined);
  checkLines(whole);
  const hint = DELIMITER_HINT.exec(whole);
  const text = whole.slice(hint?.[0].length);
  return (hint?.slice(1) ?? ["\t", ";", ",", "|"]).map((delimiter) => ({
    delimiter,
    visit: (visitor) => visitRows(text, delimiter, visitor),
  }));
}
