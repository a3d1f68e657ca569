// Yesterday at the company of examples/platform, with the commands that its people would type.
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { execa } from "execa";
import { NO_SETTINGS } from "../support/no-settings.ts";
import { startOutside } from "./outside.ts";

const ROOT = join(import.meta.dirname, "../..");
const TIDEGATE = join(ROOT, "dist/cli/main.js");
const WAIT_MS = 180_000;

/** `defer` is given what to undo, the last first. `settings` are Tidegate's own variables, such as its Temporal. */
export async function runDay({ say, defer, project = "platform", settings = {} }) {
  const day = new Date(Date.now() - 86_400_000).toISOString().slice(0, 10);
  const period = ["--period", day];
  say("Starting PostgreSQL, MinIO, an SFTP server and `tidegate dev`…");
  const outside = await startOutside(day, defer);
  const cwd = copyOfExample(project, defer);
  const url = await startDev(cwd, { ...NO_SETTINGS, ...settings, ...outside.env }, defer);

  const as =
    (who, token) =>
    async (words, { quiet = false, reject = true } = {}) => {
      const env = { ...NO_SETTINGS, ...(token && { TIDEGATE_URL: url, TIDEGATE_TOKEN: token }) };
      const result = await execa(process.execPath, [TIDEGATE, ...words], { cwd, env, all: true, reject });
      if (!quiet) say(`\n${who}$ tidegate ${words.join(" ")}\n${result.all}`);
      return result;
    };
  const admin = as("admin");
  const json = async (words) => JSON.parse((await admin([...words, "--json"], { quiet: true })).stdout);
  async function until(task, code) {
    for (const giveUpAt = Date.now() + WAIT_MS; ; await setTimeout(1000)) {
      const { reason, rootCauses } = await json(["why", task, ...period]);
      if (reason.code === code) return;
      const failure = rootCauses.find((cause) => cause.code === "failed");
      if (failure || Date.now() > giveUpAt) throw new Error((failure ?? reason).summary);
    }
  }
  // No sign-in provider runs here, so each person has a token with the limits of their team's grant.
  async function person(name, folder) {
    const limits = ["--role", "operator", "--in", project, "--folder", folder];
    await admin(["grant", "create", "--group", folder, ...limits]);
    return as(name, (await admin(["token", "create", name, ...limits], { quiet: true })).stdout);
  }
  const support = await person("support-lead", "support");
  const controller = await person("controller", "finance");

  await support(["run", "tickets", ...period, "--downstream", "waiting", "--wait"]);
  await controller(["run", "invoices", ...period, "--downstream", "waiting", "--wait"]);
  const beforeStatement = await controller(["why", "revenue", ...period]);

  say("\nThe bank delivers its file.");
  outside.deliverStatement();
  await controller(["run", "statement.poll", "--period", `${day}T23:50`, "--wait"]);
  await until("revenue", "approval");
  await controller(["why", "revenue", ...period]);
  const bySupport = await support(["approve", "revenue", ...period], { reject: false });
  const path = `finance/revenue/${day}.parquet`;
  const unapproved = await outside.readLake(path).catch((error) => error.name);
  await controller(["approve", "revenue", ...period, "--reason", "Agreed"]);

  await until("revenue", "succeeded");
  await until("forecast", "succeeded");
  await admin(["runs", ...period]);
  const forecast = await support(["output", "forecast", ...period, "--node", "model"]);
  const published = await outside.readLake(path);
  say(`\ns3://lake/${path}\n${published.map(({ tenant, cents }) => `  ${tenant}: ${cents} cents`).join("\n")}`);
  const tickets = await outside.readLake(`support/tickets/${day}.parquet`);
  return { day, beforeStatement, bySupport, unapproved, forecast, published, tickets };
}

/** The servers are new each time, so the state of an earlier day must not be kept either. */
function copyOfExample(project, defer) {
  const folder = mkdtempSync(join(tmpdir(), "tidegate-platform-"));
  defer(() => rmSync(folder, { recursive: true }));
  const example = join(ROOT, "examples/platform");
  cpSync(join(example, "definitions"), join(folder, "definitions"), { recursive: true });
  const config = readFileSync(join(example, "tidegate.config.ts"), "utf8");
  writeFileSync(join(folder, "tidegate.config.ts"), config.replace("platform", project));
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  return folder;
}

async function startDev(cwd, env, defer) {
  const options = { cwd, env, reject: false, forceKillAfterDelay: false };
  const dev = execa(process.execPath, [TIDEGATE, "dev", "--json", "--port", "0"], options);
  defer(() => {
    dev.kill();
    return dev;
  });
  for await (const line of createInterface(dev.stdout)) {
    const { url, faults } = JSON.parse(line);
    if (url && faults.length === 0) return url;
    throw new Error(`The example did not start: ${line}`);
  }
  throw new Error(`The example did not start: ${(await dev).stderr}`);
}
