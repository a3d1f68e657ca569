import { createHash } from "node:crypto";
import { Socket } from "node:net";
import type { JsonObject } from "../../rules/manifest.ts";
import { type Destination, type Message, plainText } from "./message.ts";

const BODY_BYTES = 262_144;

export async function sendEmail({ url, signal }: Destination, message: Message, settings: JsonObject): Promise<void> {
  const { createTransport } = await import("nodemailer");
  const server = new URL(url);
  // A password goes in the clear only if the URL says so.
  if (server.password && !server.searchParams.has("requireTLS")) server.searchParams.set("requireTLS", "true");
  // This fails only if every recipient is refused: another attempt would send the rest a second copy.
  await createTransport({ url: server.href, socket: new Socket({ signal }) }).sendMail({
    from: settings.from as string,
    to: settings.to as string[],
    subject: message.title,
    text: plainText(message, BODY_BYTES),
    messageId: `<${createHash("sha256").update(message.id).digest("hex").slice(0, 32)}@tidegate.invalid>`,
    headers: { "Auto-Submitted": "auto-generated" },
  });
}
