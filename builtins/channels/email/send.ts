import { createHash } from "node:crypto";
import { Socket } from "node:net";
import { createTransport } from "nodemailer";
import { type Delivery, plainText, type Sent } from "../../../extend.ts";
import type { EmailSettings } from "./declare.ts";

const BODY_BYTES = 262_144;

export async function send({ settings, message, signal, secretUrl }: Delivery<EmailSettings>): Promise<Sent> {
  const server = secretUrl(settings.urlEnv, "smtp");
  // A password goes in the clear only if the URL says so.
  if (server.password && !server.searchParams.has("requireTLS")) server.searchParams.set("requireTLS", "true");
  // This fails only if every recipient is refused: another attempt would send the rest a second copy.
  const { rejectedErrors = [] } = await createTransport({ url: server.href, socket: new Socket({ signal }) }).sendMail({
    from: settings.from,
    to: settings.to,
    subject: message.title,
    text: plainText(message, BODY_BYTES),
    messageId: `<${createHash("sha256").update(message.id).digest("hex").slice(0, 32)}@tidegate.invalid>`,
    headers: { "Auto-Submitted": "auto-generated" },
  });
  return { refused: rejectedErrors.map(({ recipient, response }) => `${recipient}: ${response}`) };
}
