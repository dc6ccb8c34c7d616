import type { Transcript } from "../transcript.js";

/** What can be read, and can fail, on its own: a whole file, an entry of a zip, or a session in a database. */
export interface FilePart {
  /** Its name inside the file. Absent for the whole file. */
  readonly name?: string;
  /** It was found by scanning and not named by the user, so it is not an error if it holds no conversation. */
  readonly isDiscovered?: boolean;
  /** Must be used before the next part is asked for. */
  read(): AsyncIterable<Transcript>;
}
