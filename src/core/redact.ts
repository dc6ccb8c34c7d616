export const REDACTED = "[redacted]";

const anyOf = (...patterns: readonly RegExp[]): string => `(?:${patterns.map(({ source }) => source).join("|")})`;

/**
 * Secrets that can be recognised by their shape. Each pattern has a fixed start, so that the search stays linear. This
 * file writes `x{20}x*` instead of `x{20,}`, on which V8 runs out of stack after a few million characters.
 */
const SHAPES = new RegExp(
  // Inside JSON, a secret at the start of a line follows the letter of an escaped line break.
  anyOf(/(?<![\w-])/, /(?<=\\[nrt])/) +
    anyOf(
      // OpenAI, Anthropic and those who copy them; Groq, xAI, Perplexity, NVIDIA, Replicate and Hugging Face; Stripe.
      /sk-[\w-]{20}[\w-]*|(?:gsk_|xai-|pplx-|nvapi-|r8_|hf_)[\w-]{20}[\w-]*|[sr]k_(?:live|test)_\w{16}\w*|whsec_\w{20}\w*/,
      // Google, and AWS's key ids.
      /AIza[\w-]{30}[\w-]*|ya29\.[\w.-]{20}[\w.-]*|GOCSPX-[\w-]{20}[\w-]*|A[KS]IA[A-Z0-9]{16}\b/,
      // GitHub, GitLab, npm, PyPI, Slack and SendGrid.
      /gh[pousr]_\w{20}\w*|github_pat_\w{20}\w*|glpat-[\w-]{20}[\w-]*|npm_[A-Za-z0-9]{30}[A-Za-z0-9]*|pypi-[\w-]{40}[\w-]*|x(?:ox[a-z]|app)-[\w-]{10}[\w-]*/,
      /SG\.[\w-]{16}[\w-]*\.[\w-]{16}[\w-]*|hooks\.slack\.com\/services\/[\w/]{20}[\w/]*/,
      // A JWT.
      /eyJ[\w-]{8}[\w-]*\.[\w-]{2}[\w-]*\.[\w-]*/,
    ),
  "g",
);

const KEY_START = /-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----/.source;
const KEY_TO_END = /(?:[^-]|-(?!----)){0,20000}?-----END [A-Z0-9 ]{0,50}-----/;

/** The lines of a key that was cut off. They may be numbered, and inside JSON their breaks are escaped. */
const KEY_LINES =
  /(?:(?:[\s\d→|:]|\\[nrt]){1,40}(?:(?:Proc-Type|DEK-Info): [\w,-]+|[A-Za-z0-9+/=]{16}[A-Za-z0-9+/=]*)){0,5000}/;
const PRIVATE_KEY = new RegExp(KEY_START + anyOf(KEY_TO_END, KEY_LINES), "g");

/** Positions in which any value is a secret. The first group of each pattern is the text before the secret. */
const SECRET_POSITIONS = [
  // A password that was not percent-encoded may itself contain "@" or "/". Digits followed by a slash are a port.
  /(:\/\/[^\s:/@"']{0,100}:)(?!\d{1,5}\/)[^\s"']{1,300}(?=@)/g,
  /(:\/\/)[\w-]{16,300}(?=@)/g,
  /(Bearer +(?=[\w.~+/=-]{0,300}\d)|Authorization\W{1,6}(?:Basic|Token|Bearer) +)[\w.~+/=-]{8}[\w.~+/=-]*/gi,
  /([?&](?:sig|X-Amz-Signature)=)[\w%+/=-]{20}[\w%+/=-]*/g,
  /(Cookie: +[\w.-]{1,60}=)[^\n"'\\]+/g,
  /(curl (?:[^\n]{0,200}? )?(?:-u|--user) +\\?["']?[\w.@-]{1,60}:)[^\s"'\\]+/g,
  /(mysql(?:dump)? (?:[^\n]{0,100}? )?-p)[^\s"\\]+/g,
];

/** A test runner prints "PASS: name", so the short words count only as part of a longer name, quoted, or before "=". */
const NAME = anyOf(
  /pass(?:word|wd|phrase)|(?<=[_."'-])p(?:wd|ass)|(?<![a-z])p(?:wd|ass)(?==[^/])/,
  /secret(?:[_ -]?(?:access[_ -]?)?key(?:_base)?)?|(?:api|access|auth|account|private|signing|encryption)[_ -]?key/,
  /(?:master|subscription|license|app)[_-]?key|client-key-data/,
  /token|credentials?/,
);

/** An assignment operator, with any closing quote before it, a type annotation, and Markdown's stars. */
const EQUALS = /(?:\\?["'`*\]]){0,3}[ \t]{0,20}(?:: ?(?:str|string) ?=|:=|=>|[:=](?!=))\*{0,2}[ \t]{0,20}/.source;
const VALUE = anyOf(
  /b?"""[^"\n]{1,8000}|b?\\"(?:(?!\\")[^\n]){1,8000}(?=\\")|b?"(?:[^"\\\n]|\\.){1,8000}(?=")/,
  /b?'[^'\n]{1,8000}(?=')|`[^`\n]{1,8000}(?=`)|[^\s"'`\\,;&<>{}[\]]{3}[^\s"'`\\,;&<>{}[\]]*/,
);
const LINE_BREAK = /(?:\r?\n|(?:\\r)?\\n)(?:[ \t]|\\t){0,40}/.source;
const LEADS = [
  NAME + EQUALS,
  // In a sentence, a value counts only if it is quoted, or contains a digit or a symbol.
  `${NAME} is:? (?=\\S{0,40}[\\d"'\`!@#$%])`,
  `--[a-z-]{0,20}${NAME} (?!-)|aws_secret_access_key `,
  // A value on the next line, where a formatter or YAML puts a long one; and a value in an XML attribute.
  String.raw`${NAME}(?:: [|>][+-]?${LINE_BREAK}|(?::| =)${LINE_BREAK}(?=\\?["'])|\\?" value=)`,
  // SQL, XML, PHP's define, and Kubernetes.
  `(?:password|identified by) (?=')|<${NAME}>|_${NAME}', ?(?=')|name: \\w{0,60}${NAME}(?:\\s|\\\\n){1,40}value: `,
];
const ASSIGNMENT = new RegExp(`(${LEADS.join("|")})(${VALUE})`, "gi");

/** An environment variable. Its name may continue after the keyword, and its value may contain any symbol. */
const VARIABLE = new RegExp(
  String.raw`((?<![A-Z0-9_])(?=[A-Z0-9_]{0,60}(?:PASSWORD|SECRET|_KEY|TOKEN)(?![A-Z]))(?:[A-Z0-9_]{3,80}(?:=| = |: )|(?<=ENV )[A-Z0-9_]{3,80} ))((?=[^"'])[^\s"'\\]{3}[^\s"'\\]*|${VALUE})`,
  "g",
);

/** What code assigns to such a name is seldom the secret itself: a type, a variable, a call or a placeholder. */
const NOT_A_SECRET = new RegExp(
  anyOf(
    /^\$[({]|^\$[a-z_]+$|^\*+$|^\[redacted/,
    /^(string|str|number|int|bool(ean)?|null|nil|none|undefined|true|false|await|async|new|required)\b\W*$/,
    /^[a-z_.?]+\((?![a-z]*\d\w*$)|^(process|os|env|self|this|config|options|settings)\./,
    /^[a-z_]+\.[a-z_.]*(token|password|key|secret)\)?$/,
  ),
  "i",
);

function redactValue(whole: string, lead: string, value: string): string {
  const [quote = ""] = /^b?(?:"""|\\?["'`])/.exec(value) ?? [];
  const isCode = quote === "" ? NOT_A_SECRET.test(value) : /^\$\{?[A-Z_]+\}?$/.test(value.slice(quote.length));
  // Words such as "token" also have everyday meanings in code, so a short value of one is not a secret.
  const isWord = !/pass|pwd|secret|api|identified/i.test(lead) && value.length - quote.length < 8;
  return isCode || isWord ? whole : lead + quote + REDACTED;
}

/**
 * Replaces the keys, tokens and passwords that it can recognise. It misses a secret with no known shape and no telling
 * name.
 */
export function redact(text: string): string {
  const withoutShapes = text.replace(PRIVATE_KEY, REDACTED).replace(SHAPES, REDACTED);
  const withoutPositions = SECRET_POSITIONS.reduce(
    (rest, place) => rest.replace(place, `$1${REDACTED}`),
    withoutShapes,
  );
  return withoutPositions.replace(VARIABLE, redactValue).replace(ASSIGNMENT, redactValue);
}
