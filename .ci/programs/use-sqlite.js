import { runSqliteThread } from "./sqlite-thread.js";

runSqliteThread(`${crypto.randomUUID()}.db`).then(() => console.log("stored"));
