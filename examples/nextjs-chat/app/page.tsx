import { redirect } from "next/navigation";
import { connection } from "next/server";

export default async function NewChat() {
  // Without this, the id would be drawn once, in the build.
  await connection();
  redirect(`/chat/${crypto.randomUUID()}`);
}
