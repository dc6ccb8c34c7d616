export { dollars, formatCount, percent, plural } from "../src/core/text.js";

const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const shortCount = (count: number): string => SHORT.format(count);
export const dateTime = (time: string | number): string => TIME.format(new Date(time));
