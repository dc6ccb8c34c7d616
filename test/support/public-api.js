// Reads the built declarations with TypeScript's own API, to learn what a user's editor sees.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { SyntaxKind } from "typescript/ast";
import { API, ModuleKind, SymbolFlags } from "typescript/sync";
import { ROOT } from "./command.js";

const SUBPATHS = Object.entries(JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).exports)
  .filter(([, { types }]) => types)
  .map(([subpath, { types }]) => ({ subpath: subpath.replace(".", "threadfold"), file: join(ROOT, types) }));

const isOurs = (node) => join(node.getSourceFile().fileName).startsWith(join(ROOT, "dist"));
const isFunction = ({ kind }) => kind === SyntaxKind.FunctionDeclaration || kind === SyntaxKind.ClassDeclaration;

/** A declaration, with the doc comment that an editor shows for it. */
function describe(node, name) {
  const before = node.getSourceFile().text.slice(node.pos, node.getStart());
  return { name, comment: /\/\*\*.*\*\//s.exec(before)?.[0] ?? "" };
}

function readSubpath({ checker, program }, { subpath, file }) {
  const declarationsOf = (symbol) =>
    (symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol).declarations
      .map((handle) => handle.resolve())
      .filter((node) => node.kind !== SyntaxKind.TypeParameter && isOurs(node));
  const [functions, fields, namedTypes] = [new Map(), new Map(), new Set()];

  /** `isReturned` tells an object that the package makes, such as a Thread, from one that a user makes, such as a Store. */
  function visit(node, owner, isReturned, path) {
    const { kind, parent } = node;
    if (path.includes(node)) return;
    const name = node.name ? `${owner}.${node.name.getText()}` : owner;
    if (isFunction(node)) functions.set(node, describe(node, `${subpath} ${owner}`));
    if (kind === SyntaxKind.MethodSignature && isReturned) functions.set(node, describe(node, name));
    if (kind === SyntaxKind.PropertySignature && parent.kind === SyntaxKind.InterfaceDeclaration)
      fields.set(node, describe(node, name));
    if (kind === SyntaxKind.TypeReference)
      for (const target of declarationsOf(checker.getSymbolAtLocation(node.typeName))) {
        if (parent.kind !== SyntaxKind.HeritageClause) namedTypes.add(target.name.text);
        visit(target, target.name.text, isReturned, [...path, node]);
      }
    // What a conditional type is computed from is no part of its result.
    if (kind === SyntaxKind.ConditionalType) return;
    node.forEachChild((child) => {
      const isResult = kind === SyntaxKind.FunctionDeclaration && child === node.type;
      visit(child, owner, isResult || (isReturned && child.kind !== SyntaxKind.Parameter), path);
    });
  }

  const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)));
  for (const symbol of exported) for (const node of declarationsOf(symbol)) visit(node, symbol.name, false, []);
  return {
    subpath,
    exports: exported.map(({ name }) => name),
    functions: [...functions.values()],
    fields: [...fields.values()],
    namedTypes: [...namedTypes],
  };
}

/**
 * For each subpath: the names that it `exports`, its `functions` and the methods of whatever they return (one entry for
 * each overload), the `fields` of the interfaces that they take and return, and the `namedTypes` in all of those.
 */
export function readPublicApi() {
  const api = new API({ cwd: ROOT });
  try {
    const files = SUBPATHS.map(({ file }) => file);
    const program = api.createProgram(files, { module: ModuleKind.NodeNext, strict: true, types: ["node"] });
    return SUBPATHS.map((one) => readSubpath(program.getProject(), one));
  } finally {
    api.close();
  }
}
