// How providers say that a request is too long. docs/overflows.md gives the source of each wording.

/** Narrow on purpose: "too long" or "exceeds the limit" alone also describes an id, a file or a list of tools. */
const OVERFLOW = [
  /context_length_exceeded|model_context_window_exceeded|request_too_large/,
  /exceed_context_size_error|model_max_prompt_tokens_exceeded|ContextWindowExceeded/,
  /prompt (is )?too long|prompt exceeds max length|input is too long for requested model/i,
  /exceed(s|ed)? (the )?(model's |available |max )?context (window|size|limit|length)/i,
  /context (window|size|length) (exceeds limit|(has been )?exceeded)/i,
  /(longer|greater) than the (model's context|context|maximum model) length/i,
  /maximum (context|prompt) length/i,
  /input tokens exceed the configured limit/i,
  /(input|prompt) token count.{0,20} exceeds the (maximum|limit)/i,
  /exceeds the maximum allowed (input length|length \(\d+ tokens)/i,
  /reduce the length of the messages/i,
  /exceeded model token limit/i,
  /range of input length should be/i,
  /`inputs` tokens \+ `max_new_tokens` must be <=/,
  /loaded with (a )?context length of only|n_keep \(\d+\) >= n_ctx/i,
];

/**
 * The first match applies. No pattern matches vLLM's "at least N input tokens", which is derived from the limit, or LM
 * Studio's "tokens to keep", which is only part of the prompt.
 */
const INPUT_TOKENS = [
  /(\d{1,15}) (?:in the messages|tokens from the input messages|`inputs` tokens)/,
  /(?:resulted in|too long:|Prompt contains|request contains|(?:request|input) \() ?(\d{1,15}) tokens/,
  /(?:input token count \(|prompt token count of |input length \(?|prompt \(length )(\d{1,15})/i,
  /request has (\d{1,15}) input tokens/,
  /context limit: (\d{1,15}) \+/,
  /(?:\(requested: |n_prompt_tokens\W{1,4})(\d{1,15})/,
];

const LIMIT_TOKENS = [
  /(?:length is|limit of|allowed \(|context size \(|token limit:) ?(\d{1,15})/,
  /(?:context|model|allowed|allowed input) length (?:of only |of |\()(\d{1,15})/,
  /(\d{1,15}) maximum/,
  /context limit: \d{1,15} \+ \d{1,15} > (\d{1,15})/,
  /(?:length should be \[\d{1,15}, ?|must be <= |\bn_ctx\W{1,4})(\d{1,15})/,
];

/** The figures in an overflow's wording. */
export interface OverflowFigures {
  /** The provider's own count of the prompt, where it gave a real one. */
  readonly inputTokens?: number;
  readonly limitTokens?: number;
}

function firstNumber(wording: string, patterns: readonly RegExp[]): number | undefined {
  const found = patterns.map((pattern) => pattern.exec(wording)?.[1]).find((digits) => digits !== undefined);
  return Number(found) || undefined;
}

export const saysOverflow = (wording: string): boolean => OVERFLOW.some((pattern) => pattern.test(wording));

export function readFigures(wording: string): OverflowFigures {
  const plain = wording.replace(/(?<=\d),(?=\d{3}(?!\d))/g, "");
  return { inputTokens: firstNumber(plain, INPUT_TOKENS), limitTokens: firstNumber(plain, LIMIT_TOKENS) };
}
