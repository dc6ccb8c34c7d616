import { type Message, mediaIn } from "../core/message.js";
import { textOfMedia } from "../formats/parts.js";
import type { Log } from "./log.js";
import { pieceMark } from "./pieces.js";
import { toMessage } from "./reading.js";
import type { MessageRecord } from "./records.js";

/** Whether the piece `index` of `message` is an image, a recording or another file that is not text. */
export const isMediaPiece = ({ parts }: Pick<Message, "parts">, index: number): boolean =>
  parts.flatMap(mediaIn).some((file) => file.data?.includes(pieceMark(index)) && textOfMedia(file) === undefined);

/** `records` with all of their text. Large images and recordings stay placeholders. */
export function withText(log: Log, records: readonly MessageRecord[]): Promise<MessageRecord[]> {
  const large = new Map(records.filter(({ pieces }) => pieces).map((record) => [record.seq, toMessage(record, log)]));
  return log.withPieces(records, (seq, index) => !isMediaPiece(large.get(seq) ?? { parts: [] }, index));
}
