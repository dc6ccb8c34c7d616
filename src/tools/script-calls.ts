// In Codex's code mode, the model writes JavaScript that calls the other tools, such as `tools.exec_command({ cmd })`.
// The script is parsed and never run. An argument is known if it is a literal, or comes from a constant or a loop over
// one.
import { type AnyNode, type CallExpression, type Pattern, parse } from "acorn";
import { recursive } from "acorn-walk";
import { isList, objectOf } from "../core/json.js";

export interface ScriptCall {
  readonly name: string;
  /** `undefined` marks any value that only running the script would reveal. */
  readonly input: unknown;
}

type Scope = Map<string, unknown>;

/** Without these limits, nested loops and constants built from each other could take for ever. */
const MAX_STEPS = 20_000;
const MAX_BUILT_CHARS = 2_000_000;
const MAX_CALLS = 200;

/** Takes the place of an unknown value in a template. */
const GAP = "…";

const LOOP_METHODS = ["map", "flatMap", "forEach"];

function nameIn(node: AnyNode, isComputed: boolean): string | undefined {
  if (node.type === "Literal") return String(node.value);
  return node.type === "Identifier" && !isComputed ? node.name : undefined;
}

const methodName = ({ callee }: CallExpression): string | undefined =>
  callee.type === "MemberExpression" ? nameIn(callee.property, callee.computed) : undefined;

const isCalledOn = ({ callee }: CallExpression, name: string): boolean =>
  callee.type === "MemberExpression" && callee.object.type === "Identifier" && callee.object.name === name;

function fieldIn(value: unknown, key: string | undefined): unknown {
  if (isList(value)) return value[Number(key)];
  return key !== undefined && Object.hasOwn(objectOf(value), key) ? objectOf(value)[key] : undefined;
}

const isScalar = (value: unknown): value is string | number => typeof value === "string" || typeof value === "number";

class ScriptReader {
  readonly calls: ScriptCall[] = [];
  #steps = 0;
  #chars = 0;

  read(node: AnyNode, outer: Scope): void {
    this.#step();
    recursive(node, outer, {
      BlockStatement: ({ body }, scope) => {
        const inner = this.#enter(scope);
        for (const statement of body) this.read(statement, inner);
      },
      VariableDeclaration: ({ declarations }, scope) => {
        for (const { id, init } of declarations) {
          if (init) this.read(init, scope);
          this.#bind(id, init ? this.#evaluate(init, scope) : undefined, scope);
        }
      },
      AssignmentExpression: ({ left, right }, scope) => {
        this.read(right, scope);
        this.#bind(left, undefined, scope);
      },
      ForOfStatement: ({ left, right, body }, scope) => {
        this.read(right, scope);
        this.#repeat(
          this.#evaluate(right, scope),
          left.type === "VariableDeclaration" ? left.declarations[0]?.id : left,
          body,
          scope,
        );
      },
      Function: ({ params, body }, scope) => {
        const inner = this.#enter(scope);
        for (const param of params) this.#bind(param, undefined, inner);
        this.read(body, inner);
      },
      CallExpression: (call, scope) => this.#readCall(call, scope),
    });
  }

  #readCall(call: CallExpression, scope: Scope): void {
    const [name, { callee }, [first]] = [methodName(call), call, call.arguments];
    this.read(callee, scope);
    const isFunction = first?.type === "ArrowFunctionExpression" || first?.type === "FunctionExpression";
    if (isFunction && callee.type === "MemberExpression" && LOOP_METHODS.includes(name ?? ""))
      this.#repeat(this.#evaluate(callee.object, scope), first.params[0], first.body, scope);
    else for (const argument of call.arguments) this.read(argument, scope);
    if (name === undefined || !isCalledOn(call, "tools")) return;
    const input = first && this.#evaluate(first, scope);
    this.#spend(input);
    if (this.calls.push({ name, input }) === MAX_CALLS) throw new RangeError("The script has too many calls.");
  }

  #repeat(items: unknown, variable: Pattern | undefined, body: AnyNode, scope: Scope): void {
    for (const item of isList(items) ? items : [undefined]) {
      const inner = this.#enter(scope);
      if (variable) this.#bind(variable, item, inner);
      this.read(body, inner);
    }
  }

  #bind(pattern: AnyNode, value: unknown, scope: Scope): void {
    if (pattern.type === "Identifier") scope.set(pattern.name, value);
    else if (pattern.type === "AssignmentPattern") this.#bind(pattern.left, value, scope);
    else if (pattern.type === "ArrayPattern")
      for (const [at, one] of pattern.elements.entries()) one && this.#bind(one, fieldIn(value, `${at}`), scope);
    else if (pattern.type === "ObjectPattern")
      for (const one of pattern.properties)
        if (one.type === "Property") this.#bind(one.value, fieldIn(value, nameIn(one.key, one.computed)), scope);
  }

  #evaluate(node: AnyNode, scope: Scope): unknown {
    this.#step();
    const evaluate = (inner: AnyNode | null) => (inner ? this.#evaluate(inner, scope) : undefined);
    const fill = (texts: readonly (string | null | undefined)[], values: readonly AnyNode[]): string =>
      this.#join(
        texts.flatMap((text, at) => (values[at] ? [text, evaluate(values[at])] : [text])),
        "",
      );
    switch (node.type) {
      case "Literal":
        return node.regex || node.bigint ? undefined : node.value;
      case "Identifier":
        return scope.get(node.name);
      case "TemplateLiteral":
        return fill(
          node.quasis.map(({ value }) => value.cooked),
          node.expressions,
        );
      case "TaggedTemplateExpression":
        return node.tag.type === "MemberExpression" && nameIn(node.tag.property, node.tag.computed) === "raw"
          ? fill(
              node.quasi.quasis.map(({ value }) => value.raw),
              node.quasi.expressions,
            )
          : undefined;
      case "BinaryExpression": {
        const sides = node.operator === "+" ? [evaluate(node.left), evaluate(node.right)] : [];
        return sides.some((side) => typeof side === "string") ? this.#join(sides, "") : undefined;
      }
      case "ArrayExpression":
        return node.elements.map(evaluate);
      case "ObjectExpression":
        return Object.fromEntries(
          node.properties.flatMap((one) => {
            const key = one.type === "Property" ? nameIn(one.key, one.computed) : undefined;
            return one.type === "Property" && key !== undefined ? [[key, evaluate(one.value)]] : [];
          }),
        );
      case "MemberExpression":
        return fieldIn(evaluate(node.object), nameIn(node.property, node.computed));
      case "CallExpression": {
        const items =
          node.callee.type === "MemberExpression" && methodName(node) === "join" && evaluate(node.callee.object);
        const separator = node.arguments[0] ? evaluate(node.arguments[0]) : ",";
        return isList(items) && typeof separator === "string" ? this.#join(items, separator) : undefined;
      }
      default:
        return undefined;
    }
  }

  #join(values: readonly unknown[], separator: string): string {
    const texts = values.map((value) => (isScalar(value) ? String(value) : GAP));
    for (const text of texts) this.#spend(text + separator);
    return texts.join(separator);
  }

  #enter(scope: Scope): Scope {
    this.#step(scope.size / 10);
    return new Map(scope);
  }

  /** Counts what `value` would take to write out, which may be far more than the script's own length. */
  #spend(value: unknown): void {
    this.#step();
    if (typeof value === "string") this.#chars += value.length;
    else for (const [key, inner] of Object.entries(Object(value))) for (const one of [key, inner]) this.#spend(one);
    if (this.#chars > MAX_BUILT_CHARS) throw new RangeError("The script builds too much text.");
  }

  #step(count = 1): void {
    this.#steps += count;
    if (this.#steps > MAX_STEPS) throw new RangeError("The script is too long to follow.");
  }
}

/** The calls of tools in `source`, in the order in which they are written. None if it is not JavaScript. */
export function findScriptCalls(source: string): ScriptCall[] {
  const reader = new ScriptReader();
  try {
    const options = {
      ecmaVersion: "latest",
      allowAwaitOutsideFunction: true,
      allowReturnOutsideFunction: true,
    } as const;
    reader.read(parse(source, options), new Map());
  } catch (error) {
    // If a limit or the stack's depth is exceeded, keep the calls that were found so far.
    if (!(error instanceof SyntaxError || error instanceof RangeError)) throw error;
  }
  return reader.calls;
}
