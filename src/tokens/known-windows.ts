/**
 * Windows that the catalog lacks or overstates, keyed by the name without its date, `-preview` or `-latest`. Most
 * follow https://github.com/BerriAI/litellm/blob/main/model_prices_and_context_window.json. Where hosts differ, this
 * has the smallest.
 */
export const KNOWN_WINDOWS: ReadonlyMap<string, number> = new Map(
  Object.entries({
    "gpt-3.5-turbo-0301": 4096,
    "gpt-3.5-turbo-0613": 4096,
    "gpt-3.5-turbo-instruct": 4096,
    "gpt-4.5": 128_000,
    "gpt-5-chat": 128_000,
    "gpt-5.1-chat": 128_000,
    "gpt-5.2-chat": 128_000,
    "gpt-5.3-chat": 128_000,
    "gpt-5.3-codex-spark": 128_000,
    "gpt-5.6-cyber": 400_000,
    "gpt-6-cyber": 1_050_000,
    "gpt-daybreak-blue": 1_050_000,
    "gpt-daybreak-red": 400_000,
    "gpt-realtime-mini": 32_000,
    "gpt-realtime-translate": 16_000,
    // OpenAI publishes none. This is the smallest window of its reasoning models.
    "gpt-rosalind-research": 200_000,
    "computer-use": 8192,

    "claude-mythos-5": 1_000_000,

    "gemini-2.5-pro": 1_048_576,
    "gemini-3-pro": 1_048_576,
    "gemini-3.1-pro": 1_048_576,
    "gemini-3.8-flash-cyber": 1_048_576,
    "gemini-2.5-flash-image": 32_768,
    "gemini-3-pro-image": 65_536,
    "gemini-3.1-flash-image": 65_536,
    "gemini-3.1-flash-lite-image": 65_536,
    "gemini-nano-banana-2.1": 131_072,
    "gemini-2.5-flash-native-audio": 131_072,
    "gemini-2.5-computer-use": 128_000,
    "gemini-3.5-transcribe": 98_304,
    "gemini-4-live-translate": 16_384,
    "gemini-omni-1.1-flash": 131_072,
    "gemini-robotics-er-2": 131_072,
    "gemini-embedding": 2048,
  }),
);

/** Mistral's names carry dates and not versions. Each of these has had at least this window since 2025. */
export const MISTRAL = { names: /^(mistral-(large|medium|small)|devstral|codestral|ministral)/, window: 128_000 };
