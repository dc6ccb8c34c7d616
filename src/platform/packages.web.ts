import type * as node from "./packages.js";

/** There is no node_modules to look in. */
export const findVersion: typeof node.findVersion = () => undefined;
