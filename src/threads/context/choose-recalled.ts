// Automatic recall for a thread: it searches the stored index, and returns choices to record.
import { listOpenAsks, withRecalled } from "../../compaction/recalled.js";
import type { PlanState } from "../../compaction/state.js";
import type { Message } from "../../core/message.js";
import type { IndexQuery } from "../../indexes/search-index.js";
import type { Branch } from "../../log/branch.js";
import { withText } from "../../log/read-text.js";
import type { PassageRecord } from "../../log/recalls.js";
import { type Quotation, writeBlock } from "../../recall/block.js";
import { readQuestion } from "../../recall/question.js";
import { type Chosen, recallPassages } from "../../recall/recall-passages.js";
import type { RecallSource } from "../../recall/source.js";
import { runAsync } from "../../recall/steps.js";
import type { BuiltRequest } from "../../request/build-request.js";
import { findBlockRoom, findHiddenEnd, findShown, MAX_OPEN_ASKS } from "../../request/recall-room.js";
import { SeqLine } from "../../search/seq-line.js";
import { type Finder, findersFor } from "../finder.js";
import { type Recalled, rememberBlock } from "./recalled-blocks.js";

/** Each is searched on every turn, so a project's older threads are left to `memory.search`. */
const MAX_OTHER_THREADS = 200;

/** After this, words alone answer, and the next turns do not wait at all. */
const EMBEDDER_WAIT_MS = 250;

/** A handle, a speaker and a date, and for another thread the words around its id. */
const LABEL_TOKENS = { own: 13, other: 18 };

/** One branch as a source of passages. A fault in it costs the turn its passages, and no more. */
class BranchSource implements RecallSource {
  readonly line: SeqLine;
  readonly branch: Branch;
  readonly #finder: Finder;
  readonly #purpose: IndexQuery["purpose"];
  readonly #read = new Map<number, { readonly message: Message; readonly at: number }>();

  constructor(branch: Branch, line: SeqLine, finder: Finder, purpose: IndexQuery["purpose"]) {
    [this.branch, this.line, this.#finder, this.#purpose] = [branch, line, finder, purpose];
  }

  async find(terms: readonly number[], limit: number): Promise<number[][]> {
    const { log, head } = this.branch;
    const query = { terms, limit, through: this.line.tip, purpose: this.#purpose };
    return (
      (this.line.count > 0 &&
        (await this.#finder.skipIfGone(log.id, () => this.#finder.index.find(log, head, query)))) ||
      []
    );
  }

  async read(seqs: readonly number[]): Promise<Message[]> {
    const { branch } = this;
    await this.#finder.skipIfGone(branch.log.id, async () => {
      for (const record of await withText(
        branch.log,
        await branch.readWithoutPieces(seqs.filter((seq) => !this.#read.has(seq))),
      ))
        this.#read.set(record.seq, { message: branch.toMessage(record), at: record.at });
    });
    return seqs.flatMap((seq) => this.#read.get(seq)?.message ?? []);
  }

  /** The passage must be from a message that has been read. */
  quote({ source, passage }: Chosen): (Quotation & { readonly passage: PassageRecord; readonly at: number })[] {
    const [read, { id, life, epoch }] = [this.#read.get(passage.seq), this.branch.head];
    const thread = source > 0 ? { id, life } : undefined;
    return read ? [{ ...read, thread: thread?.id, passage: { ...passage, thread, epoch } }] : [];
  }
}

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
  const branches = await finders.others.listBranches(project, MAX_OTHER_THREADS + 1);
  const toSource = async (other: Branch) => {
    const runs = other.head.id === id ? undefined : await finders.others.skipIfGone(other.head.id, () => other.runs());
    return runs?.length
      ? [new BranchSource(other, new SeqLine(runs), finders.others, isDryRun ? "dry-run" : "turn")]
      : [];
  };
  return (await Promise.all(branches.map(toSource))).flat();
}

/** Chooses for each message that waits for its reply and has no choice yet. One with nothing to search is left out. */
export async function chooseRecalled(
  built: BuiltRequest,
  known: readonly Recalled[],
  choosing: Choosing,
): Promise<Recalled[]> {
  const { branch, isDryRun, mustFit } = choosing;
  const { settings } = built.history;
  const { recall: scope } = settings.policy;
  if (scope === false || (scope === "thread" && built.plan.compactions === 0)) return [];
  const asks = listOpenAsks(built.plan)
    .slice(-MAX_OPEN_ASKS)
    .filter(({ ask }) => !known.some(({ choice }) => choice.seq >= ask.seq));
  const others = asks.length > 0 ? await listOthers(choosing) : [];
  const finders = findersFor(branch);
  const made: Recalled[] = [];
  let plan: PlanState = built.plan;
  for (const { slot, ask } of asks) {
    const question = readQuestion(ask, slot.answers);
    if (!question) continue;
    const line = new SeqLine(await branch.runs({ through: findHiddenEnd(plan, ask.seq) }));
    const sources = [new BranchSource(branch, line, finders.own, isDryRun ? "dry-run" : "turn"), ...others];
    const free =
      settings.room +
      built.history.fixedTokens -
      Math.max(built.tokens, built.report.tokensAfter) -
      (plan.tokens - built.plan.tokens);
    const { maxTokens, fits } = findBlockRoom(settings, mustFit ? free : undefined);
    const toBlock = (chosen: readonly Chosen[]): Recalled | undefined => {
      const quotations = chosen.flatMap((one) => sources[one.source]?.quote(one) ?? []);
      if (others.length > 0) quotations.sort((a, b) => a.at - b.at);
      const block = writeBlock(ask.seq, quotations);
      return fits(block)
        ? { choice: { seq: ask.seq, passages: quotations.map(({ passage }) => passage) }, block }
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
    const recalled = (await runAsync(recallPassages(request, toBlock))) ?? {
      choice: { seq: ask.seq, passages: [] },
      block: undefined,
    };
    rememberBlock(recalled);
    made.push(recalled);
    if (recalled.block) plan = withRecalled(plan, [...plan.recalled, recalled.block], settings);
  }
  return made;
}
