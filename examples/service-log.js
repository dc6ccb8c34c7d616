// The tool of the agents in these examples.
export const TASK = "Read the whole log. Which deploy caused the 503s?";
export const description = "Reads one page of the service's log, from 1 to 12.";

/** @param {{ page: number }} input */
export function readLog({ page }) {
  const lines = Array.from(
    { length: 40 },
    (_, at) => `GET /orders/${page * 100 + at} ${page > 2 ? 503 : 200} in ${(at * page) % 97} ms`,
  );
  if (page === 2) lines.push("rollout finished: deploy checkout-7f3a");
  return [`Page ${page}`, ...lines].join("\n");
}
