import { flag, name, options, positive } from "../../core/options.js";
import { type MessageQuery, SCHEMAS } from "../options.js";

export interface SearchOptions extends Pick<MessageQuery, "after" | "before" | "roles"> {
  /** Default 10. */
  readonly limit?: number;
  /** Searches the other branches too: what was edited away, regenerated or rewound. Default false. */
  readonly abandoned?: boolean;
}

export interface ProjectSearchOptions extends SearchOptions {
  /** Default `"default"`. */
  readonly project?: string;
}

const { after, before, roles } = SCHEMAS.messages.shape;
const filters = { limit: positive, after, before, roles, abandoned: flag };

export const SEARCH_OPTIONS = options(filters);
export const PROJECT_SEARCH_OPTIONS = options({ project: name, ...filters });
