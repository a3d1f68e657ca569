// The console in Chromium, built from source and served by the real API.
import { type Browser, chromium, type Locator } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { type ApiOptions, startApi } from "../../api/server.ts";
import type { Services } from "../../operations/runtime/services.ts";
import { programPath } from "./programs.ts";

const ADMIN = "admin-secret";
/** Only catches hangs. */
const TIMEOUT_MS = 90_000;

/** Call it at the top of a test file. Every page that it opens must stay within its origin and its CSP, and not throw. */
export function useConsole() {
  const consoleFolder = process.env.TIDEGATE_TEST_CONSOLE;
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: programPath("chromium") });
  });
  afterAll(() => browser?.close());

  return async (services: Services, options: Partial<ApiOptions> = {}) => {
    const api = await startApi(services, { port: 0, adminToken: ADMIN, consoleFolder, ...options });
    const context = await browser.newContext({
      baseURL: api.url,
      timezoneId: "Asia/Shanghai",
      viewport: { width: 1440, height: 900 },
    });
    context.setDefaultTimeout(TIMEOUT_MS);
    const faults: string[] = [];
    const origins = [api.url, options.signIn?.issuer.origin];
    context.on("request", (request) => origins.includes(new URL(request.url()).origin) || faults.push(request.url()));
    context.on("weberror", (error) => faults.push(String(error.error())));
    context.on("console", (line) => /Content.Security.Policy/.test(line.text()) && faults.push(line.text()));
    const page = await context.newPage();
    onTestFinished(async ({ task }) => {
      if (task.result?.state === "fail") console.error(await page.locator("body").innerText());
      await context.close();
      await api.close();
      expect(faults).toEqual([]);
    });

    const dialog = page.getByRole("dialog");
    const button = (name: string | RegExp, within: Pick<Locator, "getByRole"> = page) =>
      within.getByRole("button", { name, exact: true });
    return {
      ...{ api, origins, page, dialog, button },
      link: (name: string | RegExp, within: Pick<Locator, "getByRole"> = page) =>
        within.getByRole("link", { name, exact: true }),
      region: (name: string | RegExp) => page.getByRole("region", { name, exact: true }),
      open: (path: string, token = ADMIN) => page.goto(`${path}#token=${token}`),
      async confirm(verb: string) {
        await button(verb, dialog).click();
        await dialog.waitFor({ state: "detached" });
      },
      async post(path: string, body: object) {
        const headers = { authorization: `Bearer ${ADMIN}` };
        const response = await fetch(api.url + path, { method: "POST", headers, body: JSON.stringify(body) });
        expect(response.ok).toBe(true);
        return response.json();
      },
    };
  };
}

/** Waits until the element's text, as a person would read it, has this in it. */
export function shows(locator: Locator, text: string | RegExp) {
  return expect
    .poll(async () => (await locator.innerText()).replace(/\s+/g, " "), { timeout: TIMEOUT_MS })
    .toMatch(text);
}
