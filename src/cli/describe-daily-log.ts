const DAILY_LOG = {
  none: "",
  erased: " The daily log was erased from too.",
  unreachable:
    " The daily log is out of this command's reach, and still has the text. Run this again on the machine that has the log, with its --workspace.",
};

/** A sentence to add to the report of an erasure or a deletion. */
export const describeDailyLog = (outcome: keyof typeof DAILY_LOG = "none"): string => DAILY_LOG[outcome];
