// Automatic recall for a thread: it searches the stored index, and returns choices to record.
import { listUnanswered, withRecalled } from "../../compaction/recalled.js";
import type { PlanState } from "../../compaction/state.js";
import type { Branch } from "../../log/branch.js";
import { writeBlock } from "../../recall/block.js";
import { readQuestion } from "../../recall/question.js";
import { type Chosen, recallPassages } from "../../recall/recall-passages.js";
import { runAsync } from "../../recall/steps.js";
import type { BuiltRequest } from "../../request/build-request.js";
import { findBlockRoom, findHiddenEnd, findShown, MAX_BLOCKS_IN_TURN } from "../../request/recall-room.js";
import { SeqLine } from "../../search/seq-line.js";
import { findersFor } from "../finder.js";
import { BranchSource } from "./branch-source.js";
import { type Recalled, recallNothing, rememberBlock } from "./recalled-blocks.js";

/** The most other threads to search on each turn. A project's older threads are left to `memory.search`. */
const MAX_OTHER_THREADS = 200;

/**
 * How long a turn waits for the embedder. After a timeout, keyword search answers alone, and the next turns do not
 * wait.
 */
const EMBEDDER_WAIT_MS = 250;

/** The tokens in a passage's label: a handle, a speaker and a date, and for another thread the words around its id. */
const LABEL_TOKENS = { own: 13, other: 18 };

export interface Choosing {
  readonly branch: Branch;
  readonly isDryRun: boolean;
  /** A compaction has just been made, so a block must not bring on another. */
  readonly mustFit: boolean;
}

async function listOthers({ branch, isDryRun }: Choosing): Promise<BranchSource[]> {
  const finders = findersFor(branch);
  const { id, project, settings } = branch.head;
  if (settings.policy?.recall !== "project") return [];
  const branches =
    (await finders.others.skipIfGone(id, () => finders.others.listBranches(project, MAX_OTHER_THREADS + 1))) ?? [];
  const toSource = async (other: Branch) => {
    const runs = other.head.id === id ? undefined : await finders.others.skipIfGone(other.head.id, () => other.runs());
    return runs?.length ? [new BranchSource(other, new SeqLine(runs), finders.others, isDryRun)] : [];
  };
  return (await Promise.all(branches.map(toSource))).flat();
}

/**
 * Chooses passages for each user message that has neither a reply nor a recorded choice yet. It skips a message with
 * nothing to search for.
 */
export async function chooseRecalled(
  built: BuiltRequest,
  known: readonly Recalled[],
  choosing: Choosing,
): Promise<Recalled[]> {
  const { branch, isDryRun, mustFit } = choosing;
  const { settings } = built.history;
  const { recall: scope } = settings.policy;
  if (scope === false || (scope === "thread" && findHiddenEnd(built.plan, branch.tip) === 0)) return [];
  const asks = listUnanswered(built.plan)
    .slice(-MAX_BLOCKS_IN_TURN)
    .filter(({ ask }) => !known.some(({ choice }) => choice.seq >= ask.seq));
  const others = asks.length > 0 ? await listOthers(choosing) : [];
  const finders = findersFor(branch);
  const ceiling = built.plan.tokens + built.report.budget - Math.max(built.tokens, built.report.tokensAfter);
  const made: Recalled[] = [];
  let plan: PlanState = built.plan;
  for (const { slot, ask } of asks) {
    const question = readQuestion(ask, slot.answers);
    if (!question) continue;
    const line = new SeqLine(await branch.runs({ through: findHiddenEnd(plan, ask.seq) }));
    const sources = [new BranchSource(branch, line, finders.own, isDryRun), ...others];
    const { maxTokens, fits } = findBlockRoom(settings, mustFit ? ceiling - plan.tokens : undefined);
    const toBlock = (chosen: readonly Chosen[]): Recalled | undefined => {
      const quotations = chosen.flatMap((one) => sources[one.source]?.quote(one) ?? []);
      if (others.length > 0) quotations.sort((a, b) => a.at - b.at);
      const block = writeBlock(ask.seq, quotations);
      return fits(block)
        ? {
            choice: {
              seq: ask.seq,
              tokens: settings.meter.message(block.message),
              passages: quotations.map(({ passage }) => passage),
            },
            block,
          }
        : undefined;
    };
    const count = settings.meter.text;
    const labelTokens = (source: number): number =>
      source === 0 ? LABEL_TOKENS.own : LABEL_TOKENS.other + count(sources[source]?.branch.head.id.slice(0, 60) ?? "");
    const byMeaning = await finders[others.length > 0 ? "others" : "own"].findByMeaning(question.text, sources, {
      waitMs: EMBEDDER_WAIT_MS,
      isDryRun,
    });
    const request = { question, byMeaning, sources, shown: findShown(plan, slot), maxTokens, count, labelTokens };
    const recalled = (await runAsync(recallPassages(request, toBlock))) ?? recallNothing(ask.seq);
    rememberBlock(recalled);
    made.push(recalled);
    if (recalled.block) plan = withRecalled(plan, [...plan.recalled, recalled.block], settings);
  }
  return made;
}
