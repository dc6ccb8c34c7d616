import { ThreadfoldError } from "../core/errors.js";
import type { CallEditor } from "./call-editor.js";
import { cutToHeard } from "./cut-to-heard.js";
import type { Edit } from "./edits.js";
import type { CallReply } from "./messages.js";
import { type FoundTurn, findInterrupted, matchLength, splitTurns, type Turn, type Turns } from "./turns.js";

/** Heard words that were taken to be from a reply not yet added, but that may be from the earlier turn `turn`. */
interface AmbiguousInterruption {
  readonly turn: number;
  readonly heard: string;
  /** The id of the message that holds them. */
  readonly standIn: number;
}

interface LastRequest {
  readonly turn: number;
  /** False for `getMessages`, which may only have been called to show the call. */
  readonly isCertain: boolean;
  readonly isAnswered?: boolean;
}

/** Follows a call's requests and replies, so that an interruption cuts the right one whenever it is reported. */
export class Interruptions {
  readonly #editor: CallEditor;
  /**
   * Set from an interruption of the current turn until anyone speaks again. A reply is "owed" if it was interrupted
   * before it was added, and its words are then left out.
   */
  #current: { readonly isReplyOwed: boolean; readonly doubt?: AmbiguousInterruption } | undefined;
  /**
   * An earlier turn was interrupted before all of its reply was added. Until the next request, any reply is assumed to
   * be that one.
   */
  #isEarlierReplyOwed = false;
  #request: LastRequest | undefined;
  /** The number of the last turn that was cut. */
  #cutTurn: number | undefined;

  constructor(editor: CallEditor) {
    this.#editor = editor;
  }

  noteContext(): void {
    this.#current &&= { isReplyOwed: false };
    this.#noteRequest(true);
  }

  noteGetMessages(): void {
    this.#noteRequest(this.#isAsking(this.#editor.copy.turnCount));
  }

  noteUserMessage(): void {
    this.#current = undefined;
    this.#isEarlierReplyOwed = false;
  }

  /**
   * Notes a reply that is about to be added. Returns false if it is one that was interrupted, so its words are left
   * out.
   */
  noteReply(reply: CallReply): boolean {
    if (this.#current?.doubt) this.#settle(this.#current.doubt, reply);
    if (this.#current?.isReplyOwed || this.#isEarlierReplyOwed) return false;
    this.#current = undefined;
    this.#request &&= { ...this.#request, isAnswered: true };
    return true;
  }

  /** @throws {ThreadfoldError} `invalid_input` if there is no recent turn with this number. */
  interrupt(heard: string, number: number | undefined): void {
    const turns = this.#turns;
    const awaited = this.#current?.isReplyOwed ? turns.current.number : this.#awaited;
    const found =
      number === undefined
        ? findInterrupted(turns, heard, { awaited, cut: this.#cutTurn })
        : { turn: expectTurn(turns, number) };
    if (found.turn === turns.current) this.#interruptCurrent(found, heard);
    else this.#interruptEarlier(found.turn, heard);
  }

  get #turns(): Turns {
    const { said, turnCount } = this.#editor.copy;
    return splitTurns(said, turnCount);
  }

  get #awaited(): number | undefined {
    return this.#request?.isAnswered ? undefined : this.#request?.turn;
  }

  #isAsking(turn: number): boolean {
    return this.#awaited === turn && this.#request?.isCertain === true;
  }

  #noteRequest(isCertain: boolean): void {
    this.#request = { turn: this.#editor.copy.turnCount, isCertain };
    this.#isEarlierReplyOwed = false;
  }

  #interruptCurrent({ turn, rival }: FoundTurn, heard: string): void {
    const before = this.#current;
    // A pipeline may report one interruption twice, and the second report must not remove the previous reply.
    if (before && heard === "") {
      if (this.#isAsking(turn.number)) this.#current = { ...before, isReplyOwed: true };
      return;
    }
    const { isReplyOwed, standIn } = this.#cut(turn, heard, this.#editor.makeClosings());
    const doubt = rival && standIn !== undefined ? { turn: rival.number, standIn } : before?.doubt;
    this.#current = { isReplyOwed: isReplyOwed || before?.isReplyOwed === true, doubt: doubt && { ...doubt, heard } };
    if (heard !== "") this.#request &&= { ...this.#request, isAnswered: true };
  }

  #interruptEarlier(turn: Turn, heard: string): void {
    if (heard === "" && this.#cutTurn === turn.number) return;
    const doubt = this.#current?.doubt;
    const isSettled = doubt?.turn === turn.number;
    const { isReplyOwed } = this.#cut(
      turn,
      heard,
      isSettled ? [{ kind: "replace", id: doubt.standIn, content: "" }] : [],
    );
    if (isSettled) this.#current = undefined;
    this.#isEarlierReplyOwed ||= isReplyOwed && this.#request?.turn === turn.number;
  }

  /**
   * If the owed reply matches what was heard less well than the earlier turn does, that turn was the one interrupted.
   */
  #settle({ turn: number, heard }: AmbiguousInterruption, reply: CallReply): void {
    const turn = this.#turns.earlier.find((one) => one.number === number);
    if (turn && matchLength([reply], heard) < matchLength(turn.messages, heard)) this.#interruptEarlier(turn, heard);
    else this.#current = { isReplyOwed: true };
  }

  /**
   * Leaves only `heard` of the turn's speech, in one change with `others`. `standIn` has the words of a reply not yet
   * added.
   */
  #cut(turn: Turn, heard: string, others: readonly Edit[]): { isReplyOwed: boolean; standIn?: number } {
    const { speeches, rest, isReplyOwed } = cutToHeard(turn.messages, heard, this.#isAsking(turn.number));
    const cuts = turn.ids.flatMap((id, at): Edit[] => {
      const content = speeches.get(at);
      return content === undefined ? [] : [{ kind: "replace", id, content }];
    });
    const standIn = rest === "" ? undefined : this.#editor.makeAddition({ role: "assistant", content: rest });
    this.#editor.edit([...others, ...cuts, ...(standIn ? [{ ...standIn, before: turn.endedBy }] : [])]);
    this.#cutTurn = turn.number;
    return { isReplyOwed, standIn: standIn?.id };
  }
}

function expectTurn({ current, earlier }: Turns, number: number): Turn {
  const turn = [current, ...earlier].find((one) => one.number === number);
  if (turn) return turn;
  throw new ThreadfoldError(
    "invalid_input",
    `The call is at turn ${current.number}, and has no recent turn ${number}. Pass the value that turnCount had when you requested the reply.`,
  );
}
