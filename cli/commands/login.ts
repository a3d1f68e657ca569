import type { Command } from "commander";
import type { SignInOptions } from "../../api/contract.ts";
import type { Session } from "../../operations/access/sign-in/sessions.ts";
import { Refusal } from "../../rules/refusal.ts";
import { wholeNumber } from "../arguments.ts";
import type { Cli } from "../cli.ts";
import { namedUrl } from "../client/address.ts";
import { Api } from "../client/api.ts";
import { openInBrowser, signInByBrowser } from "../client/browser-sign-in.ts";
import { forgetSession, savedSession, saveSession } from "../client/session-file.ts";
import { when } from "../client/views.ts";

export function login(command: Command, cli: Cli): void {
  command
    .option("--port <number>", "where the browser comes back to (default: any free one)", wholeNumber(1024, 65_535))
    .option("--no-browser", "only print the link")
    .action(async ({ port = 0, browser }: { port?: number; browser: boolean }) => {
      const url = serverUrl();
      const api = (token = ""): Api => new Api(cli, undefined, { url, token });
      const { loginUrl } = await api().auth<SignInOptions>("GET /auth/options");
      if (loginUrl === null)
        throw new Refusal("invalid", `${url} has no single sign-on.`, { fix: "Set TIDEGATE_TOKEN instead." });
      const { secret, name, expiresAt } = await signInByBrowser({
        loginUrl,
        port,
        redeem: (proof) => api().auth<Session>("POST /auth/token", proof),
        show(link): void {
          cli.warn(`Open this in a browser on this machine:\n${link}`);
          if (browser && process.stderr.isTTY) openInBrowser(link);
        },
      });
      const earlier = savedSession(url);
      saveSession(url, secret);
      if (earlier) await api(earlier).auth("POST /auth/logout");
      const { permits } = await api(secret).call("GET /v1/me");
      cli.print({ url, name, expiresAt }, () => `Signed in to ${url} as ${name}, until ${when(expiresAt)}.`);
      if (permits.length === 0) cli.warn("You have no grant yet, so you will see nothing. Ask an admin for one.");
      if (process.env.TIDEGATE_TOKEN?.trim())
        cli.warn("TIDEGATE_TOKEN is set, and commands use that until you unset it.");
    });
}

export function logout(command: Command, cli: Cli): void {
  command.action(async () => {
    const url = serverUrl();
    const token = savedSession(url);
    // The file goes last, so that the command can be repeated if the server is down.
    if (token) await new Api(cli, undefined, { url, token }).auth("POST /auth/logout");
    forgetSession(url);
    cli.print({ url, ended: token !== "" }, () =>
      token ? `Signed out of ${url}.` : `You are not signed in to ${url}.`,
    );
  });
}

function serverUrl(): string {
  const url = namedUrl();
  if (url) return url;
  throw new Refusal("invalid", "TIDEGATE_URL is not set.", {
    fix: "Name the server in it. `tidegate dev` needs no sign-in.",
  });
}
