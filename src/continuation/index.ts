export { addTurn } from "./add-turn.js";
export { type Discussion, type DiscussionOptions, getDiscussion, startDiscussion } from "./discussion.js";
export { renderHistory } from "./render-history.js";
export type { Turn } from "./turn.js";
