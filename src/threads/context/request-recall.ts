import type { PlanState } from "../../compaction/state.js";
import type { RecallChoice } from "../../log/recalls.js";
import type { RecallBlock } from "../../recall/block.js";
import type { BuiltRequest } from "../../request/build-request.js";
import { type Choosing, chooseRecalled } from "./choose-recalled.js";
import { listLosses, type Recalled, recallNothing } from "./recalled-blocks.js";

/**
 * What is recalled in one request while it is planned: what its branch has recorded, and what is chosen for a new turn.
 */
export class RequestRecall {
  readonly #choosing: Omit<Choosing, "mustFit">;
  #recorded: readonly Recalled[];
  /** Absent until the search has been made. */
  #fresh: readonly Recalled[] | undefined;
  #hasCompacted = false;
  #hasCompactedAtEnd = false;

  constructor(recorded: readonly Recalled[], choosing: Omit<Choosing, "mustFit">) {
    this.#recorded = recorded;
    this.#choosing = choosing;
  }

  get blocks(): RecallBlock[] {
    return [...this.#recorded, ...(this.#fresh ?? [])].flatMap(({ block }) => block ?? []);
  }

  get losses(): unknown[] {
    return listLosses(this.#recorded);
  }

  get hasFreshBlock(): boolean {
    return this.#fresh?.some(({ block }) => block) === true;
  }

  /** Searches for the turn that `built` begins, unless that has been done. Returns whether it must be built again. */
  async choose(built: BuiltRequest): Promise<boolean> {
    if (this.#fresh) return false;
    this.#fresh = await chooseRecalled(built, this.#recorded, { ...this.#choosing, mustFit: this.#hasCompactedAtEnd });
    return this.hasFreshBlock;
  }

  /**
   * A newly recalled block may cause one compaction, but never a second. This drops such blocks instead, and returns
   * whether there were any.
   */
  dropFreshBlocks(): boolean {
    if (!this.#hasCompactedAtEnd || !this.hasFreshBlock) return false;
    this.#fresh = this.#fresh?.map(({ choice }) => recallNothing(choice.seq));
    return true;
  }

  /** A new turn's block is chosen again, because the compaction may have folded the very thing that it asks about. */
  followCompaction({ recalled }: PlanState, through: number, isAtEnd: boolean): void {
    this.#recorded = this.#recorded.filter(
      ({ choice, block }) => choice.seq > through || (block && recalled.includes(block)),
    );
    this.#fresh = undefined;
    this.#hasCompacted = true;
    this.#hasCompactedAtEnd ||= isAtEnd;
  }

  /**
   * Returns all of the choices if they must be recorded. A search that found nothing need not be recorded if every
   * process would get the same result, which `isRepeatable` says: it used only keywords, in this thread alone.
   */
  listUnrecorded(isRepeatable: boolean): RecallChoice[] | undefined {
    const fresh = this.#fresh ?? [];
    const isNew =
      this.hasFreshBlock ||
      (this.#hasCompacted ? this.#recorded.length + fresh.length > 0 : !isRepeatable && fresh.length > 0);
    const { tip } = this.#choosing.branch;
    const kept = this.#recorded.filter(({ choice }) => choice.passages.length > 0 && choice.seq <= tip);
    return isNew ? [...kept, ...fresh].map(({ choice }) => choice) : undefined;
  }
}
