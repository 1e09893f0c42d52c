/** Reads and encrypts on a thread of its own, so that the page never freezes. */

import { encryptSums, sumRows } from "../answer";
import { Faults, readRows, Refusal, SeveralSheets } from "../sheets";
import { termsOf } from "../survey";
import type { Job, Reply } from "./jobs";

const MOST_FAULTS = 200;

const reply = (message: Reply) => self.postMessage(message);

async function run(job: Job): Promise<Reply> {
  if (job.kind === "read") {
    const terms = termsOf(job.survey);
    const rows = await readRows(terms, job.file, job.sheet);
    return { kind: "totals", sums: sumRows(terms, rows), notes: rows.notes };
  }
  let shown = 0;
  const answer = encryptSums(job.survey, job.name, job.sums, (share) => {
    if (share > shown + 0.01) reply({ kind: "progress", share: (shown = share) });
  });
  return { kind: "answer", answer };
}

function explain(error: unknown): Reply {
  if (error instanceof Faults) {
    const { faults, sheet } = error;
    return {
      kind: "corrections",
      faults: faults.slice(0, MOST_FAULTS),
      count: faults.length,
      sheet,
    };
  }
  if (error instanceof SeveralSheets) return { kind: "sheets", sheets: error.sheets };
  if (error instanceof Refusal) return { kind: "refusal", message: error.message };
  return { kind: "failure", message: String(error) };
}

self.addEventListener("message", ({ data }: MessageEvent<Job>) => {
  void run(data).catch(explain).then(reply);
});
