// A part's token cost can depend on the rest of its request. A tool reference costs as much as the deferred tool that
// it loads, and a result costs nothing if its call came from a program.

import { objectOf, stringOf } from "../core/json.js";
import type { Need, ToolDefinition } from "../core/links.js";
import { mapItems } from "../core/map-items.js";
import { findProgram, type Message, type Part } from "../core/message.js";
import { oncePer } from "../core/once.js";
import { copyValue, sameValue } from "../core/values.js";
import type { Envelope } from "../formats/codec.js";
import type { Entry } from "./entries.js";

const hasLinks = (part: Part): boolean =>
  part.provides !== undefined || part.needs !== undefined || (part.type === "result" && part.content.some(hasLinks));

/**
 * The last resolved copy of each entry. It is reused while it is still right, because counts and plans are cached by
 * identity.
 */
const lastResolved = new WeakMap<Entry, Entry>();

/** Copies a tool, because the caller may modify their schema later and a resolved entry must not change with it. */
const copyTool = oncePer(({ name, description, parameters }: ToolDefinition): ToolDefinition => {
  return { name, description, parameters: parameters && objectOf(copyValue(parameters)) };
});

/** The names of the request's own tools and MCP servers, or `undefined` if the caller gave only a history. */
function listDeclared({ model, tools, hostedTools }: Envelope): ReadonlySet<string> | undefined {
  const servers = hostedTools.flatMap(({ definition }) => stringOf(definition.mcp_server_name) ?? []);
  const names = [...[...tools, ...hostedTools].map(({ name }) => name), ...servers];
  return model === undefined && names.length === 0 ? undefined : new Set(names);
}

/** Returns a function that resolves the messages of one history, in order. */
function createResolver(
  deferred: ReadonlyMap<string, ToolDefinition>,
  declared: ReadonlySet<string> | undefined,
): (message: Message) => Message {
  const defined = new Set<string>();
  /** A tool that the request declares needs no definition in the history. Any other tool does. */
  const withDefinition = (part: Part): Part => {
    for (const { kind, id } of part.provides ?? []) if (kind === "definition") defined.add(id);
    const [need] = part.needs ?? [];
    if (need?.kind !== "definition" || !need.mayBeMissing || !(declared || defined.has(need.id))) return part;
    return { ...part, needs: declared?.has(need.id) ? undefined : [{ ...need, mayBeMissing: false }] };
  };
  const programs = new Map<string, Need | undefined>();
  const withTools = <P extends Part>(part: P): P => {
    const provides = mapItems(part.provides ?? [], (link) => {
      const tool = link.kind === "tool" && !link.loads ? deferred.get(link.id) : undefined;
      return tool ? { ...link, loads: copyTool(tool) } : link;
    });
    return part.provides && provides !== part.provides ? { ...part, provides } : part;
  };
  const resolve = (part: Part): Part => {
    if (part.type === "call") programs.set(part.id, findProgram(part));
    if (part.type !== "result") return withTools(withDefinition(part));
    const [content, program] = [mapItems(part.content, withTools), programs.get(part.id)];
    const result = withTools(content === part.content ? part : { ...part, content });
    return program && !findProgram(part) ? { ...result, needs: [{ kind: "program", id: program.id }] } : result;
  };
  return (message) => {
    const parts = mapItems(message.parts, resolve);
    return parts === message.parts ? message : { ...message, parts };
  };
}

/**
 * Returns `entries` with each tool reference linked to its tool, and each result of a program's call linked to that
 * program.
 */
export function resolveLinks(entries: readonly Entry[], envelope: Envelope): readonly Entry[] {
  const { tools, hostedTools } = envelope;
  if (!entries.some(({ original }) => original.parts.some(hasLinks))) return entries;
  const declared = [...tools, ...hostedTools.map((tool) => ({ ...tool, parameters: tool.definition }))];
  const deferred = new Map(declared.filter((tool) => tool.deferred).map((tool) => [tool.name, tool]));
  const names = listDeclared(envelope);
  const [resolveOriginal, resolveMessage] = [createResolver(deferred, names), createResolver(deferred, names)];
  return mapItems(entries, (entry) => {
    const [original, message] = [resolveOriginal(entry.original), resolveMessage(entry.message)];
    if (original === entry.original && message === entry.message) return entry;
    const known = lastResolved.get(entry);
    if (known && sameValue(known.original, original) && sameValue(known.message, message)) return known;
    const resolved = { ...entry, original, message: entry.message === entry.original ? original : message };
    lastResolved.set(entry, resolved);
    return resolved;
  });
}
