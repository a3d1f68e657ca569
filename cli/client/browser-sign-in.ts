// The browser's part of `tidegate login`: it signs in at the server, and comes back to a port of this machine.
import { spawn } from "node:child_process";
import { hash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf } from "../../definitions/options/faults.ts";
import { Refusal } from "../../rules/refusal.ts";

const WAIT_MINUTES = 10;
const OPENERS: Partial<Record<NodeJS.Platform, string>> = { darwin: "open", linux: "xdg-open" };

interface Steps<Result> {
  loginUrl: string;
  port: number;
  show(link: string): void;
  redeem(proof: { code: string; verifier: string }): Promise<Result>;
}

export async function signInByBrowser<Result>({ loginUrl, port, show, redeem }: Steps<Result>): Promise<Result> {
  const verifier = randomBytes(32).toString("base64url");
  const server = createServer();
  await once(server.listen(port, "127.0.0.1"), "listening").catch(({ code }) => {
    throw new Refusal("conflict", `Cannot listen on port ${port} (${code}).`, { fix: "Choose another with --port." });
  });
  let timer: NodeJS.Timeout | undefined;
  return new Promise<Result>((resolve, reject) => {
    const late = new Refusal("unavailable", `Nobody signed in within ${WAIT_MINUTES} minutes.`);
    timer = setTimeout(reject, WAIT_MINUTES * 60_000, late);
    server.on("request", async ({ url = "" }, response) => {
      const answer = (status: number, text: string, then?: () => void): void => {
        const headers = { "content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff" };
        response.writeHead(status, headers).end(text, then);
      };
      const code = /^\/\?code=([\w-]+)$/.exec(url)?.[1];
      if (code === undefined) return answer(404, "`tidegate login` is waiting for a sign-in.");
      try {
        const result = await redeem({ code, verifier });
        response.once("close", () => resolve(result));
        answer(200, "The command line is signed in. You can close this tab.");
      } catch (error) {
        // A stray code, such as from an old tab, does not end the wait for the right one.
        if (!(error instanceof Refusal) || error.kind === "unavailable") response.once("close", () => reject(error));
        answer(400, messageOf(error));
      }
    });
    const { port: own } = server.address() as AddressInfo;
    show(`${loginUrl}?port=${own}&challenge=${hash("sha256", verifier, "base64url")}`);
  }).finally(() => {
    clearTimeout(timer);
    server.close();
  });
}

/** The link has been printed, so a machine without a browser needs no error. */
export function openInBrowser(link: string): void {
  const opener = OPENERS[process.platform];
  if (!opener || !/^https?:\/\//.test(link)) return;
  spawn(opener, [link], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}
