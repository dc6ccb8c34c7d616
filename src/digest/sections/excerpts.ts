import { flatMap } from "../../core/flat-map.js";
import { groupBy } from "../../core/group-by.js";
import { oncePer } from "../../core/once.js";
import type { Meter } from "../../tokens/meter.js";
import { choosePassages } from "../excerpts/choose-passages.js";
import type { Passage } from "../excerpts/passages.js";
import { fenced, type Section, shortLine } from "../frame.js";
import { findNames } from "./names.js";

function writeHeading({ kind, handle, label, path }: Passage): string {
  const verb = kind === "written" ? "wrote " : kind === "read" ? "read " : kind === "record" ? "result of " : "";
  // The whole path is in the list of files.
  const what =
    kind === "command" ? "ran" : path && path.length > 40 ? `…/${path.split("/").slice(-2).join("/")}` : label;
  return `${handle} ${verb}${shortLine(what, 200)}:`;
}

/** A passage is considered for one digest after another, so its heading and tokens are cached. */
const measure = oncePer((passage: Passage, meter: Meter) => ({
  heading: writeHeading(passage),
  tokens: meter.text(`${passage.lines.join("\n")}\n`) + 1,
}));

const namesIn = oncePer(({ lines }: Passage) => findNames(lines.join("\n")));

interface Excerpts {
  readonly section: Section;
  readonly tokens: number;
  readonly names: readonly string[];
}

/** Joins the passages of one source, with "…" wherever something between them is left out. */
function quotePassages(passages: readonly Passage[]): string {
  const pieces = passages.flatMap(({ lines, order }, at) =>
    at > 0 && passages[at - 1]?.order !== order - 1 ? ["…", ...lines] : lines,
  );
  return pieces.join("\n").trimEnd();
}

/** Chooses the passages that add the most to the lines that the model has already `seen`. */
export function chooseExcerpts(
  passages: readonly Passage[],
  { maxTokens, now, seen }: { maxTokens: number; now: number; seen: ReadonlySet<number> },
  meter: Meter,
): Excerpts {
  const headings = new Set<string>();
  let tokens = 0;
  const costOf = (passage: Passage): number => {
    const { heading, tokens } = measure(passage, meter);
    return tokens + (headings.has(heading) ? 0 : meter.text(`${heading}\n${fenced("")}`));
  };
  const onChosen = (passage: Passage): void => {
    tokens += costOf(passage);
    headings.add(measure(passage, meter).heading);
  };
  const chosen = choosePassages(passages, { maxTokens, now, seen: new Set(seen), costOf, onChosen });
  const groups = groupBy(
    chosen.toSorted((a, b) => a.order - b.order),
    (passage) => measure(passage, meter).heading,
  );
  const lines = [...groups].map(([heading, group]) => `${heading}\n${fenced(quotePassages(group))}`);
  return {
    section: { title: "Excerpts", lines },
    tokens,
    names: flatMap(chosen, namesIn),
  };
}
