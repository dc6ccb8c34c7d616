/** The whole numbers from `first` to `last`, inclusive. */
export const listNumbers = (first: number, last: number): number[] =>
  Array.from({ length: last - first + 1 }, (_, at) => first + at);
