/** The last part of a path that has forward slashes. */
export const basename = (path: string): string => path.split("/").findLast((part) => part !== "") ?? "";

/** With its dot. The dot that starts a name, as in `.env`, begins no extension. */
export function extname(path: string): string {
  const name = basename(path);
  const dot = name.lastIndexOf(".");
  return dot > 0 && name !== ".." ? name.slice(dot) : "";
}
