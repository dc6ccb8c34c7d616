/** ASCII text that replaces as many bytes of a file, starting at the byte `offset`. */
export interface WorkspaceEdit {
  /** Where the replacement starts, in bytes. */
  readonly offset: number;
  /** The ASCII text to write there. */
  readonly text: string;
}

/** Where the daily log goes. */
export interface Workspace {
  /** Adds `text` to the end of the file at `path`, such as `daily/2026-01-31.md`, in one piece. It throws if it cannot. */
  append(path: string, text: string): Promise<unknown> | unknown;
  /**
   * Calls `findEdits` with the content of each Markdown file in `folder`, such as `daily`, and applies the edits. They
   * never change a file's length, so they can be written in place while others append. It throws if it cannot. Without
   * this method, erasure, deletion and expiry leave the daily log as it is.
   */
  overwrite?(folder: string, findEdits: (content: Uint8Array) => readonly WorkspaceEdit[]): Promise<unknown> | unknown;
}
