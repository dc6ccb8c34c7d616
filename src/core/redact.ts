const MARK = "[redacted]";

const anyOf = (...patterns: readonly RegExp[]): string => `(?:${patterns.map(({ source }) => source).join("|")})`;

/** Secrets that can be told by their shape. Each pattern has a fixed start, so that the search stays linear. */
const SHAPES = new RegExp(
  // Inside JSON, the letter of an escaped line break stands before the start of a line.
  anyOf(/(?<![\w-])/, /(?<=\\[nrt])/) +
    anyOf(
      // OpenAI, Anthropic and those who copy them; Groq, xAI, Perplexity, NVIDIA, Replicate and Hugging Face; Stripe.
      /sk-[\w-]{20,}|(?:gsk_|xai-|pplx-|nvapi-|r8_|hf_)[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|whsec_\w{20,}/,
      // Google, and AWS's key ids.
      /AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}|A[KS]IA[A-Z0-9]{16}\b/,
      // GitHub, GitLab, npm, PyPI, Slack and SendGrid.
      /gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|npm_[A-Za-z0-9]{30,}|pypi-[\w-]{40,}|x(?:ox[a-z]|app)-[\w-]{10,}/,
      /SG\.[\w-]{16,}\.[\w-]{16,}|hooks\.slack\.com\/services\/[\w/]{20,}/,
      // A JWT.
      /eyJ[\w-]{8,}\.[\w-]{2,}\.[\w-]*/,
    ),
  "g",
);

/** To its last line, or as far as it goes if that was cut off. Inside JSON its line breaks are escaped. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:[^-]|-(?!----)){0,20000}?-----END [A-Z0-9 ]{0,50}-----|-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:(?:\s|\\[nr]){1,20}[A-Za-z0-9+/=]{16,})*/g;

/** A password that was not percent-encoded may hold an "@" itself, so it runs to the last one. */
const URL_PASSWORD = /(:\/\/[^\s:/@"']{0,100}:)[^\s/"']{1,300}@/g;
const AUTHORIZATION = /(Bearer +(?=[\w.~+/=-]{0,300}\d)|Authorization\W{1,6}(?:Basic|Token|Bearer) +)[\w.~+/=-]{8,}/gi;

/** A test runner prints "PASS: name", so the short words count only as part of a longer name, quoted, or before "=". */
const NAME = anyOf(
  /pass(?:word|wd|phrase)|(?<=[_."'-])p(?:wd|ass)|(?<![a-z])p(?:wd|ass)(?==[^/])/,
  /secret(?:[_-]?(?:access[_-]?)?key(?:_base)?)?|(?:api|access|auth|account|private|signing|encryption)[_-]?key/,
  /token|credentials?/,
);
const QUOTED = String.raw`\\"(?:(?!\\")[^\n]){1,8000}(?=\\")|"(?:[^"\\\n]|\\.){1,8000}(?=")|'[^'\n]{1,8000}(?=')`;
const BARE = String.raw`[^\s"'\\,;&<>{}[\]\x60]{3,}`;

/** `name = value`, `"name": "value"`, `--name value`, and "the password is value". */
const ASSIGNMENT = new RegExp(
  String.raw`(${NAME}\\?["']?[ \t]{0,20}(?::=|=>|[:=](?!=))[ \t]{0,20}|--[a-z-]{0,20}${NAME} (?!-)|password is:? (?=\S{0,40}[\d"'!@#$%]))(${QUOTED}|${BARE})`,
  "gi",
);

/** What code assigns to such a name is seldom the secret itself: a type, a variable, a call or a placeholder. */
const NOT_A_SECRET = new RegExp(
  anyOf(
    /^\$[A-Z_({]|^\*+$/,
    /^(string|str|number|int|bool(ean)?|null|nil|none|undefined|true|false|await|new|required)\b\W*$/,
    /^[a-z_.?]+\(|^(process|os|env|self|this|config|options|settings)\./,
    /^[a-z_]+\.[a-z_.]*(token|password|key|secret)\)?$/,
  ),
  "i",
);

function redactAssignment(whole: string, lead: string, value: string): string {
  const [quote = ""] = /^\\?["']/.exec(value) ?? [];
  const isCode = quote === "" ? NOT_A_SECRET.test(value) : /^\$\{?[A-Z_]+\}?$/.test(value.slice(quote.length));
  // "token" also counts text and names a parser's pieces, so a short value of it is no secret.
  const isWord = /token\W*$/i.test(lead) && value.length - quote.length < 8;
  return isCode || isWord ? whole : lead + quote + MARK;
}

/** Replaces the keys, tokens and passwords that can be recognised. It cannot know one that has neither a shape nor a name. */
export const redact = (text: string): string =>
  text
    .replace(PRIVATE_KEY, MARK)
    .replace(SHAPES, MARK)
    .replace(URL_PASSWORD, `$1${MARK}@`)
    .replace(AUTHORIZATION, `$1${MARK}`)
    .replace(ASSIGNMENT, redactAssignment);
