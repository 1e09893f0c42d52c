/** The three steps of answering: choose a spreadsheet, check its totals, and save the answer. */

import type { Answer } from "../answer";
import { at } from "../core/lists";
import { type Survey, termsOf } from "../survey";
import { showSurvey, trusteesOf } from "./about";
import {
  byId,
  type Content,
  counted,
  fill,
  part,
  strong,
  tag,
  theirs,
  visible,
  withAttributes,
} from "./dom";
import type { Job, Reply } from "./jobs";
import { describeCorrections, describeTotals, sentence } from "./results";

const survey = JSON.parse(part("survey").textContent) as Survey;
const terms = termsOf(survey);
const workerCode = new Blob([part("worker").textContent], { type: "text/javascript" });
const workerAddress = URL.createObjectURL(workerCode);
const fileInput = byId("file", HTMLInputElement);
const nameInput = byId("name", HTMLSelectElement);
const progress = byId("progress", HTMLProgressElement);

let worker: Worker | undefined;

/** Ends any work, and takes away an answer that no longer matches what the page shows. */
function forgetAnswer(): void {
  worker?.terminate();
  worker = undefined;
  for (const id of ["reading", "locking", "name-needed", "saved", "copied"]) fill(id);
  for (const id of ["problem", "progress", "send"]) part(id).hidden = true;
  part("lock").hidden = false;
  part("lock").removeAttribute("aria-disabled");
}

function start(job: Job, hear: (reply: Reply) => void): void {
  forgetAnswer();
  const own = (worker = new Worker(workerAddress));
  const receive = (reply: Reply) => {
    if (worker !== own) return;
    if (reply.kind !== "progress") forgetAnswer();
    if (reply.kind === "failure") showFailure(reply.message);
    else hear(reply);
  };
  own.onmessage = ({ data }: MessageEvent<Reply>) => receive(data);
  own.onerror = () => receive({ kind: "failure", message: "the browser stopped the work" });
  own.postMessage(job);
}

function moveTo(id: string): void {
  part(id).focus({ preventScroll: true });
  part(id).scrollIntoView();
}

function showProblem(title: Content[], ...details: Node[]): void {
  fill("problem", withAttributes(tag("h3", ...title), { id: "problem-title" }), ...details);
  part("problem").hidden = false;
  moveTo("problem");
}

function showFailure(message: string): void {
  const advice = "Try again in a recent browser. If that fails too, tell a trustee this: ";
  showProblem(["This page could not finish"], tag("p", advice, theirs(message)));
}

function offerSheets(file: File, sheets: string[]): void {
  const buttons = sheets.map((sheet) => {
    const button = withAttributes(tag("button", theirs(sheet)), { type: "button", class: "quiet" });
    button.onclick = () => read(file, sheet);
    return button;
  });
  showProblem(
    ["Which sheet holds your answer?"],
    tag("p", "Several have the right columns. If they all count, copy their rows to one sheet."),
    withAttributes(tag("div", ...buttons), { class: "choices" }),
  );
}

function read(file: File, sheet?: string): void {
  part("check").hidden = true;
  start({ kind: "read", survey, file, sheet }, (reply) => {
    if (reply.kind === "totals") {
      fill("totals", ...describeTotals(terms, file.name, reply));
      part("lock").onclick = () => lock(reply.sums);
      part("check").hidden = false;
      moveTo("step-2");
    } else if (reply.kind === "corrections") {
      const things = counted(reply.count, "thing", "things");
      showProblem([theirs(file.name), ` has ${things} to correct`], ...describeCorrections(reply));
    } else if (reply.kind === "sheets") {
      offerSheets(file, reply.sheets);
    } else if (reply.kind === "refusal") {
      showProblem([theirs(file.name), " cannot be used"], tag("p", sentence(reply.message)));
    }
  });
  fill("reading", "Reading ", theirs(file.name), "…");
}

function lock(sums: number[][]): void {
  if (worker) return;
  if (!nameInput.value) {
    fill("name-needed", "Choose your organisation first.");
    nameInput.focus();
    return;
  }
  const name = at(terms.contributors, Number(nameInput.value));
  start({ kind: "lock", survey, name, sums }, (reply) => {
    if (reply.kind === "progress") progress.value = reply.share;
    if (reply.kind === "answer") offerAnswer(name, reply.answer);
  });
  part("lock").setAttribute("aria-disabled", "true");
  fill("locking", "Locking the totals. Please keep this page open.");
  progress.value = 0;
  progress.hidden = false;
  progress.scrollIntoView({ block: "nearest" });
}

function save(fileName: string, answer: Answer): void {
  const href = URL.createObjectURL(new Blob([answer.file], { type: "application/octet-stream" }));
  withAttributes(tag("a"), { href, download: fileName }).click();
  fill("saved", "Look for ", strong(fileName), " among your downloads.");
}

async function copy(line: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(line);
    fill("copied", "Copied. Paste it into your message.");
  } catch {
    getSelection()?.selectAllChildren(part("receipt"));
    fill("copied", "The receipt is selected. Press Ctrl+C, or ⌘C on a Mac, to copy it.");
  }
}

function offerAnswer(name: string, answer: Answer): void {
  const stem = name.replace(/[^\p{L}\p{M}\p{N}]+/gu, "-").replace(/^-|-$/g, "");
  const fileName = `${Array.from(stem).slice(0, 50).join("") || "my"}.answer.pfe`;
  const recipient = terms.send_to || terms.organiser;
  fill(
    "send-file",
    "Save this file, and send it to ",
    recipient ? strong(recipient) : "the organiser",
    ".",
  );
  fill(
    "send-receipt",
    "Send this receipt to each trustee: ",
    ...trusteesOf(survey),
    ". It tells them that the answer is really yours, so send it yourself, and not through the organiser.",
  );
  fill("receipt", theirs(name), `: ${answer.receipt}`);
  part("save").onclick = () => save(fileName, answer);
  part("copy").onclick = () => copy(`${name}: ${answer.receipt}`);
  part("lock").hidden = true;
  part("send").hidden = false;
  moveTo("step-3");
}

function take(files: FileList | null | undefined): void {
  const [file, another] = Array.from(files ?? []);
  if (another) {
    forgetAnswer();
    part("check").hidden = true;
    showProblem(
      ["One file at a time"],
      tag("p", "Copy all the rows to one sheet, and choose that."),
    );
  } else if (file) {
    read(file);
  }
}

part("choose").onclick = () => fileInput.click();
fileInput.onchange = () => {
  take(fileInput.files);
  fileInput.value = ""; // so that the same file can be chosen again, once it is corrected
};
// The whole page takes a drop, since a browser would otherwise leave it to open the file.
document.ondragover = (event) => {
  event.preventDefault();
  part("drop").classList.add("over");
};
document.ondragleave = () => part("drop").classList.remove("over");
document.ondrop = (event) => {
  event.preventDefault();
  part("drop").classList.remove("over");
  take(event.dataTransfer?.files);
};
nameInput.onchange = forgetAnswer;
for (const [i, name] of terms.contributors.entries()) {
  nameInput.add(new Option(visible(name), String(i)));
}

showSurvey(survey);
part("not-running").remove();
document.querySelector("main")?.removeAttribute("hidden");
