import type * as node from "./database-index.js";

/** No database can be opened here. */
export const findDatabaseIndex: typeof node.findDatabaseIndex = () => undefined;
