import assert from "node:assert/strict";
import { compile } from "../../definitions/compile/compile.ts";
import type { ChannelHandle } from "../../definitions/declare/handles.ts";
import { deliver } from "../../operations/notices/deliver.ts";
import type { ChannelKind } from "../channel.ts";
import type { Message } from "../message.ts";
import { assertHidden, type ConformanceCase, withEnv, within } from "./case.ts";
import type { ServiceBehaviour, StandInService } from "./stand-in-service.ts";

const HANG_MS = 300;
const STOP_MS = 5000;
const MAX_REQUEST_BYTES = 2 ** 20;

const MESSAGE: Message = {
  id: "conformance-1",
  kind: "failure",
  project: "retail",
  task: "orders",
  period: "2027-03-01",
  title: "orders failed for 2027-03-01",
  text: "订单 is missing",
  link: "https://tidegate.example.com/runs/7",
};

/** A channel of the kind under test, and a stand-in for the service that it sends to. */
export interface ChannelExample {
  /** What `channel()` returns. */
  channel: ChannelHandle;
  /** Starts a service that behaves as told. For one that speaks HTTP, use `httpService`. */
  service(behaviour: ServiceBehaviour): Promise<StandInService>;
}

/**
 * The checks that a kind of channel must pass. They send real messages to a stand-in for its service.
 *
 * @example
 * ```ts
 * const cases = channelConformance({
 *   channel: channel("on-call", { kind: pager, urlEnv: "PAGER_URL", team: "data" }),
 *   service: httpService({ env: (url) => ({ PAGER_URL: url }) }),
 * });
 * for (const { name, run } of cases) test(name, run);
 * ```
 */
export function channelConformance({ channel, service: startService }: ChannelExample): ConformanceCase[] {
  const against = (name: string, behaviour: ServiceBehaviour, check: Check): ConformanceCase => ({
    name,
    async run() {
      const service = await startService(behaviour);
      await withEnv(service.env, () => check(channel, service)).finally(() => service.close());
    },
  });
  return [
    against("keeps secrets out of the manifest", "accept", hidesSecretsFromManifest),
    against("delivers a message's title, text and link", "accept", deliversMessage),
    against("cuts a very long text, and keeps the link", "accept", cutsLongText),
    against("fails when the service refuses, and shows no secret", "refuse", failsWhenRefused),
    against("gives up when it is told to", "hang", stopsWhenTold),
    against("names a variable that is not set", "accept", namesMissingVariable),
  ];
}

type Check = (channel: ChannelHandle, service: StandInService) => Promise<void>;

/** Makes one attempt as a worker does. `sent` is the kind's own work, which may outlive the attempt. */
function attempt(
  channel: ChannelHandle,
  message: Message,
  timeoutMs?: number,
): { failure: Promise<string | undefined>; sent: Promise<unknown>[] } {
  const { manifest, channelKinds } = compile([channel]);
  const [spec] = manifest.channels;
  const kind = channelKinds.get(spec?.kind ?? "");
  assert.ok(spec && kind, "The example has no channel.");
  const sent: Promise<unknown>[] = [];
  const watched: ChannelKind = {
    ...kind,
    load: async () => ({
      async send(delivery) {
        sent.push(kind.load().then(async (sender) => sender.send(delivery)));
        await Promise.all(sent);
      },
    }),
  };
  const delivered = deliver(spec, message, { kinds: new Map([[kind.name, watched]]), timeoutMs });
  const failure = delivered.then(
    () => undefined,
    (error: Error) => error.message,
  );
  return { failure, sent };
}

function assertReceived(service: StandInService, parts: (string | null)[]): void {
  const [request = "", ...others] = service.received();
  assert.equal(others.length, 0, "One message reached the service more than once.");
  for (const part of parts) assert.ok(request.includes(String(part)), `"${part}" is not in: ${request.slice(0, 500)}`);
}

const hidesSecretsFromManifest: Check = async (channel, { env }) => {
  assertHidden(Object.values(env), "the manifest", compile([channel]).manifest);
};

const deliversMessage: Check = async (channel, service) => {
  assert.equal(await attempt(channel, MESSAGE).failure, undefined);
  assertReceived(service, [MESSAGE.title, MESSAGE.text, MESSAGE.link]);
};

const cutsLongText: Check = async (channel, service) => {
  const text = "订单😀\n".repeat(MAX_REQUEST_BYTES / 8);
  assert.equal(await attempt(channel, { ...MESSAGE, text }).failure, undefined);
  assertReceived(service, [MESSAGE.title, MESSAGE.link]);
  const request = service.received().join("");
  assert.ok(Buffer.byteLength(request) < MAX_REQUEST_BYTES, "Over 1 MiB was sent. Cut the text with clipToBytes().");
  assert.doesNotMatch(request, /\ufffd|\\ud83d(?!\\ude00)/i, "The text was cut inside a character.");
};

const failsWhenRefused: Check = async (channel, { env, secrets = [] }) => {
  const failure = await attempt(channel, MESSAGE).failure;
  assert.ok(failure, "A message that was refused counted as sent, so it would be lost.");
  assertHidden([...Object.values(env), ...secrets], "the error. Read secrets with secret() or secretUrl()", failure);
};

const stopsWhenTold: Check = async (channel) => {
  const { failure, sent } = attempt(channel, MESSAGE, HANG_MS);
  assert.ok(await failure, "A message that got no answer counted as sent, so it would be lost.");
  await within(STOP_MS, "The sender ignored its signal.", Promise.allSettled(sent));
};

const namesMissingVariable: Check = async (channel, { env }) => {
  for (const name of Object.keys(env)) {
    const failure = await withEnv({ [name]: undefined }, () => attempt(channel, MESSAGE).failure);
    assert.ok(failure?.includes(name), `Without ${name}, the error should name it, and is: ${failure}`);
  }
};
