export { type AddTurnOptions, type AddTurnResult, addTurn } from "./add-turn.js";
export {
  type Discussion,
  type DiscussionOptions,
  getDiscussion,
  type SpeakerNames,
  startDiscussion,
} from "./discussion.js";
export { type RenderOptions, renderHistory } from "./render-history.js";
export type { StoredTurn, Turn } from "./turn.js";
