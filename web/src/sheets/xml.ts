/** The parts of a workbook: XML in a zip file. */

import {
  type FileEntry,
  Uint8ArrayReader,
  Uint8ArrayWriter,
  ZipReader,
} from "@zip.js/zip.js/lib/zip-core-custom.js";
import { Parser } from "saxen";
import { Refusal } from "./grid";

const UNPACKING_RATIO = 200;
const UNPACKING_ALLOWANCE = 1 << 24;
const BYTES_AT_ONCE = 1 << 16;
const ASTRAL_REFERENCE = /&#(x[0-9a-f]{5,6}|[0-9]{5,7});/gi; // which saxen cuts to 16 bits

export interface Element {
  /** Names have no prefix. */
  name: string;
  attributes: Partial<Record<string, string>>;
  children: Element[];
  text: string;
}

export function named(parent: Element | undefined, name: string): Element[] {
  return parent?.children.filter((child) => child.name === name) ?? [];
}

const unprefixed = (name: string) => name.slice(name.indexOf(":") + 1);

function decoded(text: string, decode: (text: string) => string): string {
  const point = (digits: string) => Number(digits.replace(/^x/i, "0x"));
  return decode(
    text.replace(ASTRAL_REFERENCE, (whole, digits: string) =>
      point(digits) > 0xffff ? String.fromCodePoint(point(digits)) : whole,
    ),
  );
}

/** Visits the elements of one name, holding one at a time, while the visitor returns true. */
export function visitElements(xml: Uint8Array, wanted: string, visitor: (e: Element) => boolean) {
  const open: Element[] = [];
  const closed: Element[] = [];
  const addText = (text: string) => {
    const element = open.at(-1);
    if (element) element.text += text;
  };
  const parser = new Parser();
  parser.on("openTag", (tag, given, decode) => {
    const element: Element = { name: unprefixed(tag), attributes: {}, children: [], text: "" };
    if (!open.length && element.name !== wanted) return;
    for (const [name, value] of Object.entries(given())) {
      element.attributes[unprefixed(name)] = decoded(value, decode);
    }
    open.at(-1)?.children.push(element);
    open.push(element);
  });
  parser.on("closeTag", () => {
    const element = open.pop();
    if (element && !open.length) closed.push(element);
  });
  parser.on("text", (text, decode) => addText(decoded(text, decode)));
  parser.on("cdata", addText);

  const decoder = new TextDecoder("utf-8", { fatal: true });
  for (let start = 0; start < xml.length; start += BYTES_AT_ONCE) {
    const bytes = xml.subarray(start, start + BYTES_AT_ONCE);
    asDamage(() => parser.write(decoder.decode(bytes, { stream: true })));
    if (!closed.splice(0).every(visitor)) return;
  }
  asDamage(() => parser.end());
}

export function elements(xml: Uint8Array | undefined, name: string): Element[] {
  const found: Element[] = [];
  if (xml) visitElements(xml, name, (element) => found.push(element) > 0);
  return found;
}

export function damage(cause?: unknown): Refusal {
  return new Refusal("it is not a valid .xlsx file; open it and save it again", { cause });
}

function asDamage(step: () => unknown): void {
  try {
    step();
  } catch (error) {
    throw damage(error);
  }
}

const refuse = (error: unknown) => Promise.reject(damage(error));

/** Returns the names of an archive's parts, and a function that unpacks and checks one. */
export async function openArchive(data: Uint8Array) {
  const reader = new ZipReader(new Uint8ArrayReader(data), { useWebWorkers: false });
  const parts = new Map<string, FileEntry>();
  for (const entry of await reader.getEntries().catch(refuse)) {
    if (!entry.directory) parts.set(entry.filename, entry);
  }
  const unpack = async (name: string | undefined) => {
    const part = parts.get(name ?? "");
    if (
      part &&
      part.uncompressedSize > UNPACKING_ALLOWANCE + UNPACKING_RATIO * part.compressedSize
    ) {
      throw new Refusal(
        `a part of it unpacks to over ${UNPACKING_RATIO} times its size, which is the limit; save it as CSV`,
      );
    }
    return part?.getData(new Uint8ArrayWriter(), { checkCrc32: true }).catch(refuse);
  };
  return { names: [...parts.keys()], unpack };
}
