import findSlot from "cluster-key-slot";
import { listOf } from "../core/json.js";

/** A node reports no host if it is the one that we asked. An IPv6 host needs brackets in a URL. */
export function nodeAddress(host: unknown, port: unknown, asked: string): string {
  const name = String(host || asked.replace(/:\d+$/, ""));
  return `${name.includes(":") && !name.startsWith("[") ? `[${name}]` : name}:${port}`;
}

/** Which server holds each key. Until it has heard of a cluster, that is the one in the store's address. */
export class Slots {
  /** Each node that is known, replicas too, as `host:port`. */
  nodes: readonly string[] = [];
  readonly #seed: string;
  #owners: string[] = [];

  constructor(seed: string) {
    this.#seed = seed;
  }

  findOwner(key: string): string {
    return (this.#owners.length > 0 && this.#owners[findSlot(key)]) || this.#seed;
  }

  move(slot: number, owner: string): void {
    this.#owners[slot] = owner;
  }

  /** Takes the reply to CLUSTER SLOTS of the node `asked`. */
  learn(reply: unknown, asked: string): void {
    const ranges = listOf(reply).map((range) => {
      const [first, last, ...nodes] = listOf(range);
      const addresses = nodes.map(listOf).map(([host, port]) => nodeAddress(host, port, asked));
      return { first: Number(first), last: Number(last), addresses };
    });
    if (ranges.length === 0) return;
    this.nodes = [...new Set(ranges.flatMap(({ addresses }) => addresses))];
    this.#owners = new Array(Math.max(...ranges.map(({ last }) => last)) + 1);
    for (const { first, last, addresses } of ranges) this.#owners.fill(addresses[0] ?? this.#seed, first, last + 1);
  }
}
