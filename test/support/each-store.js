import { afterAll, beforeAll, beforeEach, describe } from "vitest";

/** Declares `suite` for each of `stores`. It is given an object that holds an empty store at the start of each test. */
export function describeStores(stores, suite) {
  for (const { name, start, isInstalled, ...traits } of stores)
    describe.skipIf(!isInstalled)(`the ${name} store`, () => {
      const current = { ...traits };
      let running;
      beforeAll(async () => {
        running = await start();
      });
      afterAll(() => running?.remove());
      beforeEach(async () => {
        Object.assign(current, { server: running.server }, await running.fresh());
      });
      suite(current);
    });
}
