import { once } from "node:events";
import { simpleParser } from "mailparser";
import { SMTPServer } from "smtp-server";
import { expect, onTestFinished, test } from "vitest";
import { channel } from "../../../index.ts";
import { deliver } from "../../../operations/notices/deliver.ts";
import { channelAt, message } from "../../../test/support/channels.ts";
import { channelConformance } from "../../../testing.ts";

async function smtp(options = {}) {
  const mails = [];
  const passwords = [];
  const server = new SMTPServer({
    logger: false,
    disableReverseLookup: true,
    authOptional: true,
    allowInsecureAuth: true,
    disabledCommands: ["STARTTLS"],
    onAuth({ password }, _session, done) {
      passwords.push(password);
      done(password === "p@ss word" ? null : new Error(`${password} is wrong`), { user: "ops" });
    },
    async onData(stream, { envelope }, done) {
      mails.push({ recipients: envelope.rcptTo.map(({ address }) => address), mail: await simpleParser(stream) });
      done();
    },
    ...options,
  });
  server.on("error", () => {});
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { host: `127.0.0.1:${server.server.address().port}`, mails, passwords };
}

test("arrives as plain text, and a title cannot add a header", async () => {
  const { host, mails } = await smtp();
  const channel = channelAt("email", `smtp://ops:p%40ss%20word@${host}?requireTLS=false`);
  await deliver(channel, { ...message, title: "订单 failed\r\nBcc: other@example.test", text: "<b>a</b>\n.\nb" });
  const [{ recipients, mail }] = mails;
  expect(recipients).toEqual(["ops@example.test", "data@example.test"]);
  expect(mail.subject).toBe("订单 failed Bcc: other@example.test");
  expect(mail.text).toContain(`<b>a</b>\n.\nb\n${message.link}`);
  expect(mail.html).toBe(false);
});

test("a second attempt has the same Message-ID", async () => {
  const { host, mails } = await smtp();
  for (const id of ["a", "a", "b"]) await deliver(channelAt("email", `smtp://${host}`), { ...message, id });
  const [first, again, other] = mails.map(({ mail }) => mail.messageId);
  expect(again).toBe(first);
  expect(other).not.toBe(first);
});

test("a password is not sent without TLS", async () => {
  const { host, passwords } = await smtp();
  await expect(deliver(channelAt("email", `smtp://ops:hunter22@${host}`), message)).rejects.toThrow("STARTTLS");
  expect(passwords).toEqual([]);
});

test.each([
  ["smtp", { disabledCommands: [] }],
  ["smtps", { secure: true }],
])("%s uses TLS, and checks the certificate", async (scheme, options) => {
  const { host, mails } = await smtp(options);
  const url = `${scheme}://ops:p%40ss%20word@${host}`;
  await expect(deliver(channelAt("email", url), message)).rejects.toThrow("certificate");
  await deliver(channelAt("email", `${url}?tls.rejectUnauthorized=false`), message);
  expect(mails).toHaveLength(1);
});

test("a refused password is not in the error", async () => {
  const { host } = await smtp();
  const channel = channelAt("email", `smtp://ops:hunter22@${host}?requireTLS=false`);
  await expect(deliver(channel, message)).rejects.toThrow("[redacted] is wrong");
});

test("one refused recipient is reported, and the others do not get the message again", async () => {
  const { host, mails } = await smtp({
    onRcptTo: ({ address }, _session, done) => done(address.startsWith("ops") ? new Error("no such user") : null),
  });
  const { refused } = await deliver(channelAt("email", `smtp://${host}`), message);
  expect(refused).toEqual(["ops@example.test: 550 no such user"]);
  expect(mails.map(({ recipients }) => recipients)).toEqual([["data@example.test"]]);
});

const conformance = channelConformance({
  channel: channel("c", { kind: "email", urlEnv: "SMTP_URL", from: "a@example.test", to: "b@example.test" }),
  async service(behaviour) {
    const { host, mails } = await smtp(behaviour === "hang" ? { onData: (stream) => stream.resume() } : {});
    const password = behaviour === "refuse" ? "hunter22" : "p%40ss%20word";
    return {
      env: { SMTP_URL: `smtp://ops:${password}@${host}?requireTLS=false` },
      secrets: [password],
      received: () => mails.map(({ mail }) => `${mail.subject}\n${mail.text}`),
      close() {},
    };
  },
});
for (const { name, run } of conformance) test(name, run);
