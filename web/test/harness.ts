/** Gives the tests in tests/web/ the parts of the page, and eciesjs, inside a browser. */

import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";
import * as eciesjs from "eciesjs";
import { encryptSums } from "../src/answer";
import { Faults, readRows, Refusal } from "../src/sheets";
import type { Questions, Survey } from "../src/survey";

/** Returns a source of randomness that gives these bytes, in order. */
function replay(hex: string) {
  const bytes = hexToBytes(hex);
  let used = 0;
  return (size: number) => bytes.subarray(used, (used += size));
}

async function read(questions: Questions, file: Blob, sheet?: string) {
  try {
    return await readRows(questions, file, sheet);
  } catch (error) {
    if (error instanceof Faults) return { faults: error.faults };
    if (error instanceof Refusal) return { refusal: error.message };
    throw error;
  }
}

function answer(survey: Survey, name: string, sums: number[][], draws: string) {
  const { file, receipt } = encryptSums(survey, name, sums, () => undefined, replay(draws));
  return { file: bytesToHex(file), receipt };
}

Object.assign(globalThis, { harness: { read, answer, replay, eciesjs, bytesToHex, hexToBytes } });
