import type * as z from "zod";
import { tryParseJson } from "../core/json.js";
import type { Store } from "../stores/store.js";

/**
 * Internal values that outlive a thread. Their project starts with "@", which `storeKey` escapes, so no user's project
 * collides with it.
 */
export class InternalValues<T> {
  readonly #store: Store;
  readonly #project: string;
  readonly #schema: z.ZodType<T>;

  constructor(store: Store, name: string, schema: z.ZodType<T>) {
    this.#store = store;
    this.#project = `@${name}`;
    this.#schema = schema;
  }

  /** One that cannot be read is `undefined`. */
  async get(key: string): Promise<T | undefined> {
    return this.#parse(await this.#store.readValue(this.#project, key));
  }

  /** `undefined` removes it. */
  set(key: string, value: T | undefined): Promise<void> {
    return this.#store.writeValue(this.#project, key, value === undefined ? undefined : JSON.stringify(value));
  }

  async list(): Promise<{ key: string; value: T }[]> {
    return [...(await this.#store.listValues(this.#project))].flatMap(([key, text]) => {
      const value = this.#parse(text);
      return value === undefined ? [] : [{ key, value }];
    });
  }

  #parse(text = ""): T | undefined {
    return this.#schema.safeParse(tryParseJson(text)).data;
  }
}
