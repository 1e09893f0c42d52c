/** What the page says about its survey: who asks, what is asked, and whom to trust. */

import { fingerprintOf, type Range, type Survey, type Terms, termsOf } from "../survey";
import { type Content, counted, fill, series, strong, tag, theirs, visible } from "./dom";

/** Puts commas in a plain decimal, and keeps all its digits. */
function grouped(decimal: string): string {
  return decimal.replace(/[0-9]+/, (whole) => BigInt(whole).toLocaleString("en"));
}

function describeRange({ min, max, step, unit }: Range): Content[] {
  return [
    `from ${grouped(min)} to ${grouped(max)}`,
    ...(unit ? [" ", theirs(unit)] : []),
    tag("small", `It will be rounded to steps of ${grouped(step)}.`),
  ];
}

function describeGroups({ groups }: Terms): Content[] {
  if (!groups.length) return ["All the people form one group. "];
  const names = groups.map(([name]) => theirs(name));
  return ["People with the same ", ...series(names, " and "), " form a group. "];
}

export const trusteesOf = (survey: Survey) => series(survey.trustees.map(strong), " and ");

export function showSurvey(survey: Survey): void {
  const terms = termsOf(survey);
  document.title = visible(terms.title);
  fill("title", theirs(terms.title));
  fill("round", "Round ", theirs(terms.round));
  fill(
    "who-asks",
    terms.organiser ? strong(terms.organiser) : "The organiser of this survey",
    ` asks ${counted(terms.contributors.length, "organisation", "organisations")} for totals about their people.`,
  );
  const column = (name: string, holds: Content[]) => [tag("dt", theirs(name)), tag("dd", ...holds)];
  fill(
    "columns",
    ...terms.groups.flatMap(([name, categories]) => {
      const choices = categories.map((category) => tag("q", theirs(category)));
      return column(name, series(choices, " or "));
    }),
    ...terms.measures.flatMap(([name, range]) => column(name, describeRange(range))),
  );
  fill(
    "trustees",
    "The survey's trustees are ",
    ...trusteesOf(survey),
    `. None of them can unlock an answer alone: it takes ${survey.threshold} of them together. `,
    "They are trusted to unlock only the sum of everyone's answers, and never yours alone.",
  );
  fill(
    "rules",
    ...describeGroups(terms),
    "The organiser learns who answered, and how many people and organisations each group has. ",
    `A group's other figures are unlocked only if it has at least ${counted(terms.min_rows, "person", "people")}, `,
    `from at least ${terms.min_contributors} organisations.`,
  );
  fill("fingerprint", fingerprintOf(survey));
}
