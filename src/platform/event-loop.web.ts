import type * as node from "./event-loop.js";

export const sleep: typeof node.sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export const nextTurn: typeof node.nextTurn = () => sleep(0);

export const unref: typeof node.unref = (timer) => timer;
