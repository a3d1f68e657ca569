// Single sign-on in Chromium and on the command line, against a real provider.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import getPort from "get-port";
import { expect, onTestFinished, test } from "vitest";
import { createApp } from "../api/app.ts";
import { scratchFolder } from "../definitions/load/scratch-folder.fixture.ts";
import { task } from "../index.ts";
import { signInSettings } from "../operations/access/sign-in/settings.ts";
import { openApi } from "./support/api.ts";
import { shows, useConsole } from "./support/browser.ts";
import { NO_SETTINGS } from "./support/no-settings.ts";
import { startProvider } from "./support/oidc-provider.ts";

const openConsole = useConsole();
const run = () => null;

async function start() {
  const backend = await openApi();
  onTestFinished(() => backend.close());
  await backend.deploy("firm", [task("ledger", { run }), task("hiring", { run })], { ledger: "finance" });
  await backend.post("/v1/grants", { group: "admins", role: "admin", everywhere: true });
  const people = {
    ann: { email: "Ann@example.com", email_verified: true, groups: ["admins"] },
    bo: { email: "bo@example.com", email_verified: true, groups: ["finance"] },
    unverified: { email: "ann@example.com", email_verified: false },
  };
  const port = await getPort({ host: "127.0.0.1" });
  const provider = await startProvider(`http://127.0.0.1:${port}`, people);
  const settings = signInSettings(provider.env);
  const browser = await openConsole(backend.services, { port, signIn: settings });
  const { page, button } = browser;
  const { sql } = backend.services.store;
  const enter = async (login) => {
    await page.getByLabel("Login").fill(login);
    await page.keyboard.press("Enter");
  };
  return {
    ...{ ...browser, backend, people, provider, settings, sql, enter },
    async signIn(login) {
      // The provider would otherwise remember the last person.
      await page.context().clearCookies({ name: /^_/ });
      await button("Sign in with single sign-on").click();
      await enter(login);
    },
    cookie: async () => (await page.context().cookies()).find(({ name }) => name === "tidegate-session"),
    makeChecksDue: () => sql`update tidegate.sessions set check_at = now() - interval '1 minute'`,
  };
}

test("people sign in to the console, and stay while the provider vouches for them", async () => {
  const { api, backend, people, provider, settings, sql, page, signIn, cookie, makeChecksDue, ...find } = await start();
  const { button, link, dialog, confirm } = find;
  const main = page.getByRole("main");

  await page.goto("/");
  await signIn("unverified");
  await shows(page.locator("body"), "has not verified the address");
  await link("Start again").click();
  await signIn("bo");
  await shows(main, /no access yet.*groups: finance.*bo@example.com/);
  const { value: signedOut } = await cookie();
  await button("Sign out").click();
  await button("Sign in with single sign-on").waitFor();
  await expect.poll(async () => (await backend.as(signedOut).send("GET", "/v1/me")).status).toBe(401);

  // An admin comes back to the page that she asked for, and grants a role.
  await page.goto("/grants");
  await signIn("ann");
  await button("Grant a role").click();
  await dialog.getByLabel("To", { exact: true }).selectOption("group");
  await dialog.getByLabel("Name of the group").fill("finance");
  await dialog.getByLabel("On", { exact: true }).selectOption("folder");
  await dialog.getByLabel("Name of the project").fill("firm");
  await dialog.getByLabel("Name of the folder").fill("finance");
  await confirm("Grant");
  await shows(main, "group:finance viewer folder finance of firm ann@example.com");

  // No script and no row holds the secret, and the cookie alone changes nothing.
  const session = await cookie();
  expect(session).toMatchObject({ httpOnly: true, sameSite: "Lax" });
  expect(await page.evaluate(() => document.cookie + JSON.stringify(localStorage))).not.toContain(session.value);
  expect(JSON.stringify(await sql`select * from tidegate.sessions`)).not.toContain(session.value);
  const withCookie = (headers) => ({ ...headers, cookie: `tidegate-session=${session.value}` });
  const post = async (path, headers) =>
    (await fetch(api.url + path, { method: "POST", headers: withCookie(headers), body: "{}" })).status;
  const own = { "x-tidegate-console": "1", origin: api.url };
  for (const path of ["/v1/task-search", "/auth/logout"])
    for (const headers of [{}, { origin: api.url }, { ...own, origin: settings.issuer.origin }])
      expect(await post(path, headers)).toBe(403);
  expect(await post("/v1/task-search", own)).toBe(200);

  // With the page closed, only the test asks. Each `ask` is a server of its own, which remembers nothing.
  await page.goto("about:blank");
  const ask = () => createApp(backend.services, { signIn: settings }).request("/v1/me", { headers: withCookie({}) });
  provider.isDown = true;
  await makeChecksDue();
  expect((await ask()).status).toBe(503);
  provider.isDown = false;
  provider.rotateKey();
  people.ann.groups = ["finance"];
  for (const answer of await Promise.all([ask(), ask(), ask()]))
    expect(await answer.json()).toMatchObject({ name: "ann@example.com", groups: ["finance"] });
  expect(provider.refreshes).toBe(1);
  await page.goto("/tasks");
  await shows(page.getByRole("complementary"), "ann@example.com viewer");
  await link("ledger").waitFor();
  expect(await link("hiring").count()).toBe(0);

  await sql`update tidegate.sessions set expires_at = now() - interval '1 minute'`;
  await shows(main, /Sign in The session expired/);

  // The server that serves the console last saw the old key.
  await signIn("bo");
  await link("ledger").waitFor();
  delete people.bo;
  await makeChecksDue();
  await shows(main, /Sign in The session has ended/);
});

test("a sign-in ends only in the browser that began it, and only at the console", async () => {
  const { api, page, enter, cookie } = await start();
  const begun = await fetch(`${api.url}/auth/login`, { redirect: "manual" });
  await page.goto(begun.headers.get("location"));
  await enter("ann");
  await shows(page.locator("body"), "not begun in this browser");
  expect(await cookie()).toBeUndefined();

  await page.goto(`/auth/login?next=${encodeURIComponent(`//${new URL(begun.headers.get("location")).host}/`)}`);
  await shows(page.getByRole("complementary"), "ann@example.com");
  expect(page.url()).toBe(`${api.url}/`);
});

test("the command line signs in and out, also where the provider gives no refresh token", async () => {
  const { api, backend, origins, people, provider, page, enter, makeChecksDue } = await start();
  provider.givesRefreshTokens = false;
  const [home, port] = [scratchFolder({}), await getPort({ host: "127.0.0.1" })];
  origins.push(`http://127.0.0.1:${port}`);
  const env = { ...NO_SETTINGS, NO_COLOR: "1", TIDEGATE_URL: api.url, XDG_CONFIG_HOME: home };
  const tidegate = (line) =>
    execa("node", ["--import", "tsx", join(import.meta.dirname, "../cli/main.ts"), ...line.split(" ")], {
      env,
      reject: false,
    });

  const login = tidegate(`login --no-browser --port ${port}`);
  onTestFinished(() => void login.kill());
  let printed = "";
  login.stderr.on("data", (chunk) => (printed += chunk));
  await expect.poll(() => printed).toMatch(/challenge=\S+\n/);
  const link = /http\S+/.exec(printed)[0];
  // A code that was issued for another login's challenge is no good to this one.
  await page.goto(link.replace(/challenge=\S+/, `challenge=${"x".repeat(43)}`));
  await enter("ann");
  await shows(page.locator("body"), "is for another `tidegate login`");
  await page.goto(link);
  await shows(page.locator("body"), "The command line is signed in");
  expect((await login).stdout).toContain("as ann@example.com");
  const folder = join(home, "tidegate/sessions");
  expect(readdirSync(folder).map((file) => statSync(join(folder, file)).mode & 0o777)).toEqual([0o600]);

  await makeChecksDue();
  const granted = await tidegate("grant create --person bo@example.com --role operator --in firm --task ledger");
  expect(granted.stdout).toMatch(/bo@example.com +operator +task ledger of firm +ann@example.com/);

  await page.goto("/auth/login");
  await shows(page.getByRole("complementary"), "ann@example.com");
  expect((await tidegate("logout")).stdout).toContain("Signed out");
  expect(readdirSync(folder)).toEqual([]);
  expect((await backend.get("/v1/audit?action=sign-out")).items).toMatchObject([{ actor: "ann@example.com" }]);

  delete people.ann;
  await makeChecksDue();
  await shows(page.getByRole("main"), /Sign in The session has ended/);
});
