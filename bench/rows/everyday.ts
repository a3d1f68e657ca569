// What a person waits for at the terminal, on `dev` with its embedded servers.
import { execa } from "execa";
import { moduleOf, projectOf } from "../large-project.ts";
import { now } from "../mark.ts";
import { figure, type Line, until } from "../measure.ts";
import { command, TIDEGATE, writeProject } from "../process.ts";
import type { Servers } from "../servers.ts";

const PERIOD = "--period 2020-01-01";
const COMMANDS = [
  "--help",
  "tasks",
  "tasks --search task-0-55",
  "tasks --csv",
  `why task-0-99 ${PERIOD}`,
  "graph task-0-55",
  "pause --owner team-0",
  `mark-success --owner team-0 ${PERIOD} --downstream none`,
  "runs",
  "status",
  "resume --owner team-0",
  `run task-0-99 ${PERIOD} --wait`,
  "backfill task-0-99 --from 2010-01-01 --through 2019-12-31",
];

export async function everyday(servers: Servers): Promise<Line[]> {
  const [small, large] = [await timesAt(servers, 100), await timesAt(servers, 10_000)];
  return [...large].map(([work, ms]) => ({
    work: `${work}, 10,000 tasks`,
    tidegate: figure(ms, "ms"),
    against: `100: ${figure(small.get(work) as number, "ms")}`,
    ratio: "",
    target: "",
  }));
}

async function timesAt(servers: Servers, size: number): Promise<Map<string, number>> {
  const folder = await projectOf(servers, size);
  const times = new Map<string, number>();
  const dev = execa(process.execPath, [TIDEGATE, "--project", folder, "dev", "--port", "0"], {
    env: { DATABASE_URL: undefined, TEMPORAL_ADDRESS: undefined },
    stderr: "inherit",
  });
  let printed = "";
  dev.stdout.on("data", (text) => {
    printed += text;
  });
  const untilPrinted = async (work: string, text: string): Promise<void> => {
    const start = now();
    await until(async () => printed.includes(text), 10);
    times.set(work, now() - start);
  };
  try {
    await untilPrinted("First `dev` → ready", "#token=");
    writeProject(folder, `scale-${size}`, { "tasks-0.ts": moduleOf(0, 4) });
    await untilPrinted("Save → redeployed", "1 changed");
    for (const words of COMMANDS) times.set(`\`${words}\``, (await command(folder, words.split(" "))).ms);
  } finally {
    dev.kill();
    await dev.catch(() => {});
  }
  return times;
}
