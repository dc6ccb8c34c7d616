import { ThreadfoldError } from "../core/errors.js";
import { quoted } from "../core/text.js";
import type { Head } from "./records.js";

export const DEFAULT_PROJECT = "default";
export const DISCUSSIONS_PROJECT = "discussions";

/** The proxy keeps the threads of each API key in a project of their own. `hash` is hexadecimal. */
export const proxyProject = (hash: string): string => `proxy-${hash.slice(0, 8)}`;

/** Whether threadfold chose the project's name, in which case its threads may belong to different people. */
const isAutomatic = (project: string): boolean =>
  project.trim() === "" ||
  project === DEFAULT_PROJECT ||
  project === DISCUSSIONS_PROJECT ||
  /^proxy-[\da-f]{8}$/.test(project);

/** @throws {ThreadfoldError} `invalid_config` if the thread would recall from threads that may be other people's. */
export function checkRecallScope({ project, settings }: Pick<Head, "project" | "settings">): void {
  if (settings.policy?.recall !== "project" || !isAutomatic(project)) return;
  throw new ThreadfoldError(
    "invalid_config",
    `policy.recall is "project", but the project ${quoted(project)} may hold different people's threads. Give each user their own project, or set policy.recall to "thread".`,
  );
}
