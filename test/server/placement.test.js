import { describe, expect, it } from "vitest";
import { findConversationKey } from "../../src/server/workers/conversation-key.ts";
import { Placement } from "../../src/server/workers/placement.ts";
import { speak } from "../support/speak.js";
import { chatter, prose } from "../support/texts.js";

const [MEDIUM, LONG] = [200_000, 10_000_000];
const running = (workers) => new Placement(workers, () => true);

describe("placement", () => {
  it("keeps a conversation on its worker", () => {
    const placement = running(3);
    const other = placement.place("other", MEDIUM, 0);
    const first = placement.place("mine", MEDIUM, 0);
    expect(first.worker).not.toBe(other.worker);
    for (const { done } of [other, first]) done();
    expect(placement.place("mine", MEDIUM + 1000, 1).worker).toBe(first.worker);
  });

  it("sends a retry to the worker that is still fitting its first try", () => {
    const placement = running(4);
    const { worker } = placement.place("long", LONG, 0);
    expect(placement.place("long", LONG, 60_000).worker).toBe(worker);
  });

  it("keeps the first worker free of long fits, however many there are", () => {
    const placement = running(2);
    expect(["a", "b", "c"].map((name) => placement.place(name, LONG, 0).worker)).toEqual([1, 1, 1]);
    expect(placement.place("medium", MEDIUM, 0).worker).toBe(0);
  });

  it("moves a conversation away from a long fit", () => {
    const placement = running(2);
    const placed = ["other", "mine"].map((name) => placement.place(name, MEDIUM, 0));
    expect(placed[1].worker).toBe(1);
    for (const { done } of placed) done();
    placement.place("long", LONG, 0);
    expect(placement.place("mine", MEDIUM, 0).worker).toBe(0);
  });

  it("moves a conversation away from work that takes far longer than its size suggests", () => {
    const placement = running(2);
    placement.place("mine", MEDIUM, 0).done();
    placement.place("edited", 70_000, 0);
    expect(placement.place("mine", MEDIUM, 1).worker).toBe(0);
    expect(placement.place("mine", MEDIUM, 2000).worker).toBe(1);
  });

  it("starts no other worker for a short wait, and gives a lone worker everything", () => {
    const placement = new Placement(4, (worker) => worker === 0);
    expect(["a", "b", "c"].map((name) => placement.place(name, MEDIUM, 0).worker)).toEqual([0, 0, 0]);
    expect(running(1).place("long", LONG, 0).worker).toBe(0);
  });
});

describe.each(["openai-chat", "openai-responses", "anthropic", "gemini", "bedrock-converse"])(
  "a key in %s",
  (format) => {
    const keyFor = (question, turns, { credentials = ["a"], time = "09:00" } = {}) => {
      const steps = [
        { system: `It is ${time}. ${prose(900)}` },
        { user: question },
        { say: "Yes." },
        ...chatter(turns),
      ];
      const body = Buffer.from(JSON.stringify(speak(format, steps)));
      return findConversationKey({ body, credentials, headers: {} });
    };

    it("stays as its conversation grows, and as the clock in its prompt moves", () => {
      expect(keyFor("Ready?", 30, { time: "09:05" })).toBe(keyFor("Ready?", 10));
    });

    it("differs for another opening or another caller", () => {
      const keys = [keyFor("Ready?", 10), keyFor("Done?", 10), keyFor("Ready?", 10, { credentials: ["b"] })];
      expect(new Set(keys).size).toBe(3);
    });
  },
);
