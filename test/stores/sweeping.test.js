import { describe, expect, it, onTestFinished, vi } from "vitest";
import { openMemoryStore } from "../../src/stores/memory-store.ts";
import { opened } from "../support/threads.js";

/** A store whose `method` takes 20 ms by the clock, and which notes the turn of the event loop in which each call came. */
function slowStore(method, answer) {
  const [store, turns] = [openMemoryStore(), []];
  let [now, turn, ticker] = [0, 0];
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now);
  const tick = () => {
    turn++;
    ticker = setImmediate(tick);
  };
  tick();
  onTestFinished(() => {
    clearImmediate(ticker);
    clock.mockRestore();
  });
  const slow = (...args) => {
    now += 20;
    turns.push(turn);
    return (answer ?? store[method])(...args);
  };
  return { source: { ...store, [method]: slow }, turns };
}

const mostInOneTurn = (turns) => Math.max(...turns.map((turn) => turns.filter((other) => other === turn).length));

describe("the event loop", () => {
  it("turns while a project is deleted", async () => {
    const { source, turns } = slowStore("delete");
    const memory = await opened(source);
    for (let made = 0; made < 30; made++) await memory.createThread({ project: "old" });
    expect(await memory.delete({ project: "old" })).toEqual({ threads: 30 });
    expect(mostInOneTurn(turns)).toBe(1);
  });

  it("turns during a long sweep, however many callers ask for expired threads", async () => {
    let batchesLeft = 0;
    const { source, turns } = slowStore("deleteExpired", async () => batchesLeft-- > 0);
    const memory = await opened(source);
    const ids = Array.from({ length: 10 }, (_, at) => `t${at}`);
    for (const id of ids) await memory.createThread({ id, ttlSeconds: 60 });
    const date = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 61_000);
    onTestFinished(() => date.mockRestore());
    [batchesLeft, turns.length] = [30, 0];
    expect(await Promise.all(ids.map((id) => memory.getThread(id)))).toEqual(ids.map(() => undefined));
    expect(batchesLeft).toBeLessThan(0);
    expect(mostInOneTurn(turns)).toBeLessThanOrEqual(2);
  });
});

it("spares a thread of another project that takes an id while a project is being deleted", async () => {
  const store = openMemoryStore();
  let meanwhile;
  const remove = async (thread) => {
    const work = meanwhile;
    meanwhile = undefined;
    await work?.();
    return store.delete(thread);
  };
  const [memory, other] = [await opened({ ...store, delete: remove }), await opened({ ...store })];
  for (const id of ["first", "second"]) await memory.createThread({ id, project: "old" });
  meanwhile = async () => {
    await other.delete({ thread: "first" });
    await other.createThread({ id: "first", project: "new" });
  };
  expect(await memory.delete({ project: "old" })).toEqual({ threads: 1 });
  expect((await other.listThreads({ project: "new" })).threads).toMatchObject([{ id: "first" }]);
});
