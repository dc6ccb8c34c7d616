/** Quotes `word` for a POSIX shell, unless it is safe as it is. For commands that are shown to the user. */
export const quoteForShell = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
