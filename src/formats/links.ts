// Reads what a part provides and needs. The AI SDK carries the providers' own shapes, with their fields in camelCase.
import { isList, isObject, type JsonObject, listOf, numberOf, objectOf, stringOf } from "../core/json.js";
import type { Field, Need, Provision } from "../core/links.js";
import type { OpaquePart } from "../core/message.js";

/** The link fields for a part. Empty lists are left out, so that repair and the planner can skip most parts quickly. */
export const withLinks = (needs: readonly Need[], provides: readonly Provision[] = []) => ({
  ...(needs.length > 0 && { needs }),
  ...(provides.length > 0 && { provides }),
});

export const needsCall = (id: unknown, more?: Partial<Need>): Need[] =>
  typeof id === "string" ? [{ kind: "call", id, ...more }] : [];

/** A part of unknown type may answer any id that it mentions. */
export function readMentions(raw: JsonObject): Pick<OpaquePart, "mayAnswer"> {
  const ids = Object.entries(raw).flatMap(([key, id]) => (/(_id|Id)$/.test(key) ? (stringOf(id) ?? []) : []));
  return ids.length > 0 ? { mayAnswer: ids } : {};
}

/** The program that `owner.caller` names. `path` leads from the part to `owner`. */
export function readCaller(owner: JsonObject, path: Field = []): Need[] {
  const caller = objectOf(owner.caller);
  const id = stringOf(caller.tool_id ?? caller.toolId ?? caller.caller_id ?? caller.callerId);
  return id === undefined ? [] : [{ kind: "program", id, field: [...path, "caller"] }];
}

/** Enough of a quotation to tell two sources apart. */
const QUOTE_CHARS = 40;

/** A citation of the document, or else the search result, at one of `indexes`. */
export function citeByPosition(
  indexes: { readonly document?: number; readonly searchResult?: number },
  title: unknown,
  citedText: unknown,
  field: Field,
): Need[] {
  const index = indexes.document ?? indexes.searchResult;
  if (index === undefined) return [];
  const quote = (stringOf(citedText) ?? "").trim().slice(0, QUOTE_CHARS);
  const kind = indexes.document === undefined ? "search result" : "document";
  return [{ kind, id: titleOf(title), field, position: { index, quote } }];
}

/** The sources that Anthropic's `owner.citations` refers to. */
export function readCitations(owner: JsonObject, path: Field = []): Need[] {
  return (isList(owner.citations) ? owner.citations : []).map(objectOf).flatMap((citation, at): Need[] => {
    const field = [...path, "citations", at];
    if (citation.type === "web_search_result_location")
      return [{ kind: "web page", id: stringOf(citation.url) ?? "", field }];
    const indexes = {
      document: numberOf(citation.document_index),
      searchResult: numberOf(citation.search_result_index),
    };
    return citeByPosition(indexes, citation.document_title ?? citation.title, citation.cited_text, field);
  });
}

const titleOf = (title: unknown): string => stringOf(title) ?? "";

/** An MCP server's tools go by the server's name. */
const nameOfTool = (tool: JsonObject): string | undefined =>
  stringOf(tool.mcp_server_name ?? tool.server_name ?? tool.name);

/**
 * The tool that one of Anthropic's blocks adds or removes by name. The request's own tools may define it, rather than
 * the history.
 */
export function readToolChange({ type, tool }: JsonObject): Need[] {
  const id = type === "tool_addition" || type === "tool_removal" ? nameOfTool(objectOf(tool)) : undefined;
  return id === undefined ? [] : [{ kind: "definition", id, mayBeMissing: true, withdraws: type === "tool_removal" }];
}

/** The tools and sources that Anthropic's blocks in `value` bring into the context, however they are nested. */
export function findProvisions(value: unknown): Provision[] {
  if (isList(value)) return value.flatMap(findProvisions);
  if (!isObject(value)) return [];
  switch (value.type) {
    case "tool_removal":
      return [];
    case "tool_addition":
    case "tool_reference":
    case "tool-reference": {
      const id = stringOf(value.tool_name ?? value.toolName ?? value.name);
      return id === undefined ? findProvisions(value.tool) : [{ kind: "tool", id }];
    }
    case "tool_definition":
      return [{ kind: "definition", id: nameOfTool(objectOf(value.definition)) ?? "" }];
    case "web_search_result":
      return [{ kind: "web page", id: stringOf(value.url) ?? "" }];
    case "document":
      return [{ kind: "document", id: titleOf(value.title) }];
    case "search_result":
      return [{ kind: "search result", id: titleOf(value.title) }];
    default:
      return findProvisions(Object.values(value));
  }
}

/** The tools in a list that a search returned. OpenAI's are whole definitions, and may be grouped in namespaces. */
export function readFoundTools(tools: unknown): Provision[] {
  return listOf(tools)
    .map(objectOf)
    .flatMap(({ type, name, server_label, tools: members }): Provision[] => {
      if (type === "namespace") return readFoundTools(members);
      const id = stringOf(name ?? server_label);
      return id === undefined ? [] : [{ kind: "tool", id, ...(type !== undefined && { loads: "inline" }) }];
    });
}
