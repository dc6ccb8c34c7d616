import { getSystemErrorMap } from "node:util";
import { messageOf } from "./errors.js";

/** The description of an operating system error, without the path that Node adds. `undefined` for any other error. */
export function systemFault(error: unknown): string | undefined {
  const errno = error instanceof Error && "errno" in error ? error.errno : undefined;
  return typeof errno === "number" ? (getSystemErrorMap().get(errno)?.[1] ?? messageOf(error)) : undefined;
}
