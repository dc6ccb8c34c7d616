/** The last part of a path that has forward slashes. */
export const basename = (path: string): string => path.split("/").findLast((part) => part !== "") ?? "";

/** The extension, with its dot. A leading dot, as in `.env`, does not start an extension. */
export function extname(path: string): string {
  const name = basename(path);
  const dot = name.lastIndexOf(".");
  return dot > 0 && name !== ".." ? name.slice(dot) : "";
}
