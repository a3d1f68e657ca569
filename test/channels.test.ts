import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { simpleParser } from "mailparser";
import { SMTPServer } from "smtp-server";
import { Webhook } from "standardwebhooks";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { deliver } from "../operations/channels/deliver.ts";
import { recordingServer } from "./support/http-server.ts";

const TOKEN = "0f8fad5b-d9cb-469f-a165-70867728950e";
const message = {
  id: "notice-1",
  kind: "failure",
  project: "retail",
  task: "dw-sales",
  period: "2027-03-01",
  title: "dw-sales failed for 2027-03-01",
  text: "订单 is missing",
  link: "http://127.0.0.1:8080/runs/7?tab=logs&node=load",
} as const;
const MARKUP = '<!channel> <@U1> @all <at user_id="all">x</at> [a](b) *b* & c';

afterEach(() => vi.unstubAllEnvs());

function channelAt(kind, url, secret?) {
  vi.stubEnv("CHANNEL_URL", url);
  vi.stubEnv("CHANNEL_SECRET", secret);
  const settings = { urlEnv: "CHANNEL_URL", ...(secret && { secretEnv: "CHANNEL_SECRET" }) };
  const addresses = { from: "Tidegate <tidegate@example.test>", to: ["ops@example.test", "data@example.test"] };
  return { name: "ops", kind, perMinute: 20, settings: kind === "email" ? { ...settings, ...addresses } : settings };
}

async function posted(kind, changes = {}, secret?) {
  const { url, received } = await recordingServer((response) => response.end('{"code":0,"errcode":0}'));
  await deliver(channelAt(kind, `${url}/hook?key=${TOKEN}`, secret), { ...message, ...changes });
  expect(received).toHaveLength(1);
  return { ...received[0], json: JSON.parse(received[0].body) };
}

describe("formats", () => {
  test("a webhook passes a Standard Webhooks verifier", async () => {
    const secret = `whsec_${Buffer.from("a key of twenty-four bytes").toString("base64")}`;
    const { body, headers } = await posted("webhook", {}, secret);
    expect(new Webhook(secret).verify(body, headers)).toEqual(message);
    expect(headers["webhook-id"]).toBe("notice-1");
  });

  test("Slack gets plain text within its limits, and a link", async () => {
    const { json } = await posted("slack", { title: MARKUP.repeat(9), text: MARKUP.repeat(900) });
    const [header, text, link] = json.blocks;
    expect(json.text).not.toMatch(/[<>]/);
    expect([header.text.type, text.text.type]).toEqual(["plain_text", "plain_text"]);
    expect(header.text.text.length).toBeLessThanOrEqual(150);
    expect(text.text.text.length).toBeLessThanOrEqual(3000);
    expect(link.text.text).toBe("<http://127.0.0.1:8080/runs/7?tab=logs&amp;node=load|Open the run>");
  });

  test("Slack gets no empty block", async () => {
    const { json } = await posted("slack", { title: "\n", text: " ", link: null });
    expect(json.blocks).toEqual([{ type: "header", text: { type: "plain_text", text: "dw-sales", emoji: false } }]);
  });

  test("Lark's signature is in the body, with seconds", async () => {
    const { json } = await posted("lark", {}, "lark-secret");
    expect(json).toEqual({
      timestamp: expect.stringMatching(/^\d{10}$/),
      sign: createHmac("sha256", `${json.timestamp}\nlark-secret`).update("").digest("base64"),
      msg_type: "text",
      content: { text: `${message.title}\n${message.text}\n${message.link}` },
    });
  });

  test("DingTalk's signature is in the query, with milliseconds", async () => {
    const { json, url } = await posted("dingtalk", {}, "SECabc");
    const query = Object.fromEntries(new URLSearchParams(url.split("?")[1]));
    expect(query).toEqual({
      key: TOKEN,
      timestamp: expect.stringMatching(/^\d{13}$/),
      sign: createHmac("sha256", "SECabc").update(`${query.timestamp}\nSECabc`).digest("base64"),
    });
    expect(json).toMatchObject({ msgtype: "text", at: { isAtAll: false } });
  });

  test("WeCom gets 2,048 bytes at most, cut between characters, with the link", async () => {
    const { content } = (await posted("wecom", { text: "订😀".repeat(2000) })).json.text;
    expect(Buffer.byteLength(content)).toBeLessThanOrEqual(2048);
    expect(content).toMatch(/[订😀]…\nhttp:.*node=load$/u);
  });

  test.each(["lark", "dingtalk"])("a request to %s stays under 20,000 bytes", async (kind) => {
    const { body } = await posted(kind, { text: '"\u0001'.repeat(50_000) }, "secret");
    expect(Buffer.byteLength(body)).toBeLessThan(20_000);
  });

  test.each(["lark", "wecom"])("text mentions nobody on %s, and reads the same", async (kind) => {
    const { json } = await posted(kind, { title: MARKUP, text: MARKUP });
    const text = json.content?.text ?? json.text.content;
    expect(text).not.toMatch(/<@|<at|@all|\]\(/);
    expect(text.replaceAll("\u200b", "")).toContain(`${MARKUP}\n${MARKUP}`);
  });
});

describe("failures", () => {
  test.each([
    ["lark", 200, '{"code":19021,"msg":"sign match fail"}'],
    ["dingtalk", 200, '{"errcode":310000,"errmsg":"sign not match"}'],
    ["wecom", 200, '{"errcode":45009,"errmsg":"api freq out of limit"}'],
    ["wecom", 200, "<html>Sign in</html>"],
    ["slack", 404, "no_service"],
    ["webhook", 302, "moved"],
  ])("%s answering %i %s", async (kind, status, answer) => {
    const { url, received } = await recordingServer((response, request) =>
      response.writeHead(status, { location: "/elsewhere" }).end(status === 200 ? answer : `${answer} ${request.url}`),
    );
    const error = await deliver(channelAt(kind, `${url}/hook/${TOKEN}`), message).catch((thrown) => thrown);
    expect(error.message).toContain(answer);
    expect(error.stack).not.toContain(TOKEN);
    expect(received).toHaveLength(1);
  });

  test.each([
    ["", "CHANNEL_URL is not set"],
    [TOKEN, "CHANNEL_URL must hold a URL that starts with http:// or https://"],
  ])("a variable holding %j", async (value, words) => {
    await expect(deliver(channelAt("slack", value), message)).rejects.toThrow(words);
  });

  test.each([
    ["webhook", "http"],
    ["email", "smtp"],
  ])("a server that never answers a %s", async (kind, scheme) => {
    const server = createServer((socket) => socket.resume());
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const channel = channelAt(kind, `${scheme}://127.0.0.1:${server.address().port}`);
    await expect(deliver(channel, message, 200)).rejects.toThrow('Channel "ops": no answer within 0.2s');
  });
});

describe("e-mail", () => {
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

  test("one refused recipient does not make the others get the message again", async () => {
    const { host, mails } = await smtp({
      onRcptTo: ({ address }, _session, done) => done(address.startsWith("ops") ? new Error("no such user") : null),
    });
    await deliver(channelAt("email", `smtp://${host}`), message);
    expect(mails.map(({ recipients }) => recipients)).toEqual([["data@example.test"]]);
  });
});
