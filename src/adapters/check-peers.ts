// package.json takes any version of each framework, so that the package installs in every project. This is the real
// check.
import { ThreadfoldError } from "../core/errors.js";
import { findVersion } from "../platform/packages.js";

interface Peer {
  readonly name: string;
  /** The oldest major and minor that work. */
  readonly from: readonly [major: number, minor: number];
  /** A later major version may change the shape of its messages, which would corrupt them without any error. */
  readonly lastMajor: number;
}

const PEERS = {
  "ai-sdk": [{ name: "ai", from: [5, 0], lastMajor: 7 }],
  langchain: [
    { name: "langchain", from: [1, 6], lastMajor: 1 },
    { name: "@langchain/core", from: [1, 4], lastMajor: 1 },
  ],
  "openai-agents": [{ name: "@openai/agents", from: [0, 20], lastMajor: 0 }],
} as const satisfies Record<string, readonly Peer[]>;

/**
 * A prerelease counts as its release. A snapshot, such as `0.0.0-abc`, does not say what it is, so it is let through.
 */
function compareVersion(version: string | undefined, { from, lastMajor }: Peer): "old" | "new" | "works" {
  if (version === undefined || version.startsWith("0.0.0-")) return "works";
  const [major = 0, minor = 0] = version.split(".").map(Number);
  if (major > lastMajor) return "new";
  return major < from[0] || (major === from[0] && minor < from[1]) ? "old" : "works";
}

/** @throws {ThreadfoldError} `invalid_config` if the project has a version that the adapter cannot work with. */
export function checkPeers(adapter: keyof typeof PEERS, user = `threadfold/${adapter}`): void {
  const peers: readonly Peer[] = PEERS[adapter];
  const wrong = peers
    .map((peer) => ({ ...peer, version: findVersion(peer.name) }))
    .filter((peer) => compareVersion(peer.version, peer) !== "works");
  if (wrong.length === 0) return;
  const found = wrong.map(({ name, version }) => `${name} ${version}`).join(" and ");
  const wanted = peers.map(({ name, from, lastMajor }) => `${name} ${from.join(".")} to ${lastMajor}.x`).join(" and ");
  const command = `npm install ${peers.map(({ name, lastMajor }) => `${name}@${lastMajor}`).join(" ")}`;
  const isNew = wrong.some((peer) => compareVersion(peer.version, peer) === "new");
  throw new ThreadfoldError(
    "invalid_config",
    `${user} does not work with ${found}, which this project has. It needs ${wanted}. ${isNew ? "Upgrade threadfold, or run" : "Run"}: ${command}`,
  );
}
