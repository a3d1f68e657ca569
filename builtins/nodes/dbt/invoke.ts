// One invocation of dbt, in a target folder of its own.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { type NodeCall, NodeFailure, recordable } from "../../../extend.ts";
import { environmentOf } from "../script/environment.ts";
import { runProcess } from "../script/run-process.ts";
import type { DbtArguments } from "./arguments.ts";
import { type Artifacts, MARK_VARIABLE, readArtifacts } from "./artifacts.ts";
import type { DbtSettings } from "./declare.ts";

const COMMAND_NOT_FOUND = 127;
const QUOTED = { lines: 5, length: 600 };
/** dbt only warns of this, and builds what the other terms select. */
const NO_MATCH = /The selection criterion '(.+)' does not match any/;

export interface Invocation {
  /** The exit code, or the signal that killed it. */
  ending: number | string;
  artifacts: Artifacts | undefined;
  /** The terms of `select` that matched nothing. */
  unmatched: string[];
  /** The end of what it printed. */
  lastWords: string;
}

/** With `state`, the text of a `run_results.json`, it runs the nodes that are skipped there in place of the selection. */
export async function invoke(call: NodeCall<DbtSettings>, args: DbtArguments, state?: string): Promise<Invocation> {
  const { settings, services } = call;
  const cwd = resolve(call.directory, settings.project);
  if (!existsSync(cwd)) throw new NodeFailure(`The folder ${cwd} does not exist on this worker.`);
  const mark = randomUUID();
  const env = await environmentOf(call);
  const lines: string[] = [];
  const unmatched: string[] = [];
  function onLine(stream: "stdout" | "stderr", printed: string): void {
    const line = stripVTControlCharacters(printed);
    services.log(stream === "stdout" ? "info" : "warn", line);
    const term = NO_MATCH.exec(line)?.[1];
    if (term && args.selected.includes(term)) unmatched.push(term);
    const words = line.replace(/^\d\d:\d\d:\d\d/, "").trim();
    if (words && lines.push(words) > QUOTED.lines) lines.shift();
  }

  const scratch = await mkdtemp(join(tmpdir(), "tidegate-dbt-"));
  try {
    const target = join(scratch, "target");
    if (state) await writeFile(join(scratch, "run_results.json"), state);
    const selection = state
      ? ["--select", "result:skipped", "--state", scratch, "--indirect-selection", "empty"]
      : args.selection;
    const ending = await runProcess({
      command: [settings.executable, ...args.common, ...selection, "--target-path", target],
      cwd,
      env: {
        // A retry's `--state` must not take the place of the state that the project defers to.
        ...(env.DBT_STATE && { DBT_DEFER_STATE: env.DBT_STATE }),
        DBT_LOG_PATH: join(scratch, "logs"),
        ...env,
        DBT_WRITE_JSON: "true",
        PYTHONUNBUFFERED: "1",
        [MARK_VARIABLE]: mark,
      },
      scratch,
      signal: call.context.signal,
      graceMs: call.graceMs,
      onLine,
    });
    const lastWords = recordable(lines.join(" "), QUOTED.length);
    if (ending === COMMAND_NOT_FOUND) {
      throw new NodeFailure(`${settings.executable} could not be started on this worker: ${lastWords}.`, {
        fix: "Put dbt on the worker's PATH, or give its path in executable.",
      });
    }
    return { ending, artifacts: await readArtifacts(target, mark), unmatched, lastWords };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
