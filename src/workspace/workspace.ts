/** An edit in place: the ASCII `text` overwrites the same number of bytes in a file, starting at the byte `offset`. */
export interface WorkspaceEdit {
  /** Where the replacement starts, in bytes. */
  readonly offset: number;
  /** The ASCII text to write there. */
  readonly text: string;
}

/** Storage for the daily log: the Markdown files to which summaries and archived turns are written. */
export interface Workspace {
  /**
   * Appends `text` in one write to the file at `path`, such as `daily/2026-01-31.md`. It must throw if the write fails.
   */
  append(path: string, text: string): Promise<unknown> | unknown;
  /**
   * Lets threadfold remove text from the daily log. Call `findEdits` with the content of each Markdown file in
   * `folder`, such as `daily`, apply the edits that it returns, and throw if that fails. Edits never change a file's
   * length, so they can be written in place while other processes append.
   *
   * Without this method, erasure, deletion and expiry leave the daily log unchanged.
   */
  overwrite?(folder: string, findEdits: (content: Uint8Array) => readonly WorkspaceEdit[]): Promise<unknown> | unknown;
}
