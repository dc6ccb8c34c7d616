import type { JsonObject } from "../../core/json.js";
import type { PendingCall } from "../../log/last-reply.js";
import type { Head } from "../../log/records.js";

/** A thread as `listThreads` shows it. */
export interface ThreadListing {
  /** The thread's id. */
  readonly id: string;
  /** The project that the thread belongs to. */
  readonly project: string;
  /** The id of the parent thread, if it has one. */
  readonly parent?: string;
  /** Your own data about the thread. */
  readonly metadata: JsonObject;
  /** When the thread was created. */
  readonly createdAt: Date;
  /** When a message was last appended, the thread was rewound, or a setting changed. */
  readonly updatedAt: Date;
  /** When the thread will be deleted. Absent if it never expires. */
  readonly expiresAt?: Date;
  /** A counter for `ifVersion`. It rises with each message, and with each rewind or restore that adds no message. */
  readonly version: number;
  /** How many messages the current branch has. */
  readonly messageCount: number;
}

export interface ThreadInfo extends ThreadListing {
  /** The last reply's tool calls that have no result yet. After a crash, they may or may not have run. */
  readonly pendingCalls: readonly PendingCall[];
}

export function toListing(head: Head): ThreadListing {
  const { id, project, parent, settings, createdAt, updatedAt, expiresAt, version, place } = head;
  return {
    id,
    project,
    ...(parent && { parent: parent.id }),
    metadata: settings.metadata ?? {},
    createdAt: new Date(createdAt),
    updatedAt: new Date(updatedAt),
    ...(expiresAt !== undefined && { expiresAt: new Date(expiresAt) }),
    version,
    messageCount: place.path.count,
  };
}
