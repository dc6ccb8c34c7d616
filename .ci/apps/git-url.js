import { cpSync, mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { ROOT, run } from "../support/commands.js";
import { tryInstall } from "../support/try-install.js";

/** The working tree as a repository of its own, so that what is not yet committed is tried too. */
function repositoryIn(folder) {
  const isSource = (path) => !["node_modules", "dist", "build", ".git"].includes(basename(path));
  cpSync(ROOT, folder, { recursive: true, filter: isSource });
  run(folder, "git", "init");
  run(folder, "git", "add", ".");
  run(folder, "git", "-c", "user.name=CI", "-c", "user.email=", "commit", "--no-gpg-sign", "--message", "Snapshot");
  return `git+file://${folder}`;
}

export default function gitUrl({ folder }) {
  mkdirSync(join(folder, "app"));
  return tryInstall(repositoryIn(join(folder, "repository")), join(folder, "app"));
}
