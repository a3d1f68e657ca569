import { existsSync } from "node:fs";
import { mkdtemp, readFile, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { compute } from "../../definitions/kinds/computed.ts";
import type { ScriptSettings } from "../../definitions/kinds/script.ts";
import { Refusal } from "../../rules/refusal.ts";
import { entriesOf, textOf } from "./argument-text.ts";
import { fitted, messageOf } from "./failure.ts";
import { recordable } from "./guarded-services.ts";
import { OUTPUT_BYTES, tooLarge } from "./output.ts";
import { inheritedEnvironment } from "./process/environment.ts";
import { type ProcessPlan, runProcess } from "./process/run-process.ts";
import type { NodeCall } from "./runner.ts";
import { readSecret } from "./secrets.ts";

type ScriptCall = NodeCall<ScriptSettings>;

const QUOTED_LENGTH = 500;

export function runShell(call: ScriptCall): Promise<unknown> {
  const { script = "", file, interpreter = "bash" } = call.settings;
  const what = file ? [resolve(call.directory, file)] : ["-eu", "-o", "pipefail", "-c", script, call.spec.name];
  return runScript(call, [interpreter, ...what]);
}

export function runPython(call: ScriptCall): Promise<unknown> {
  const { script = "", file, interpreter = "python3" } = call.settings;
  // Unbuffered, or nothing would reach the log until the script ends.
  return runScript(call, [interpreter, "-u", ...(file ? [resolve(call.directory, file)] : ["-c", script])]);
}

async function runScript(call: ScriptCall, program: string[]): Promise<unknown> {
  const { settings, context } = call;
  const cwd = resolve(call.directory, settings.cwd ?? ".");
  if (!existsSync(cwd)) throw new Refusal("not-found", `The folder ${cwd} does not exist on this worker.`);
  const args = (await compute(settings.args ?? [], context)).map((value, index) => textOf(value, `args[${index}]`));
  const env = await environmentOf(call);
  const output = await call.seeThrough(runInScratch(call, { command: [...program, ...args], cwd, env }));
  return settings.output ? fitted(settings.output, output, "output") : output;
}

async function runInScratch(call: ScriptCall, plan: Pick<ProcessPlan, "command" | "cwd" | "env">): Promise<unknown> {
  const scratch = await mkdtemp(join(tmpdir(), "tidegate-node-"));
  try {
    const outputFile = join(scratch, "output.json");
    const last = { stdout: "", stderr: "" };
    const ending = await runProcess({
      ...plan,
      env: { ...plan.env, TIDEGATE_OUTPUT: outputFile },
      scratch,
      signal: call.context.signal,
      graceMs: call.graceMs,
      onLine(stream, line) {
        const plain = stripVTControlCharacters(line);
        if (plain.trim()) last[stream] = plain;
        call.services.log(stream === "stdout" ? "info" : "warn", plain);
      },
    }).catch(explainTooLong);
    if (ending !== 0) {
      const how = typeof ending === "number" ? `exited with code ${ending}` : `was killed by ${ending}`;
      const lastWords = recordable(last.stderr || last.stdout, QUOTED_LENGTH);
      throw new Refusal("invalid", `The script ${how}${lastWords ? `: ${lastWords}` : "."}`);
    }
    return await outputIn(outputFile);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

function explainTooLong(error: NodeJS.ErrnoException): never {
  if (error.code !== "E2BIG") throw error;
  throw new Refusal("too-large", "The script's args and env are more than the system lets a process be given.", {
    fix: "Write a value of over 128 KiB to a file, and pass its name.",
  });
}

async function environmentOf({ settings, context, job }: ScriptCall): Promise<NodeJS.ProcessEnv> {
  const own = (await entriesOf(settings.env, context)).map(([name, value]) => [name, textOf(value, `env.${name}`)]);
  const secrets = Object.entries(settings.secrets ?? {}).map(([name, envName]) => [name, readSecret(envName)]);
  return {
    ...inheritedEnvironment(settings.inheritEnv ?? []),
    TIDEGATE_TASK: job.task,
    TIDEGATE_RUN_ID: job.runId,
    TIDEGATE_PERIOD: context.period.key,
    TIDEGATE_PERIOD_START: context.period.start.toISOString(),
    TIDEGATE_PERIOD_END: context.period.end.toISOString(),
    TIDEGATE_ATTEMPT: String(context.attempt),
    TIDEGATE_IDEMPOTENCY_KEY: context.idempotencyKey,
    ...Object.fromEntries([...own, ...secrets]),
  };
}

async function outputIn(file: string): Promise<unknown> {
  if (!existsSync(file)) return undefined;
  if ((await stat(file)).size > OUTPUT_BYTES) throw tooLarge("What the script wrote to $TIDEGATE_OUTPUT");
  const text = new TextDecoder().decode(await readFile(file));
  try {
    return text.trim() ? JSON.parse(text) : undefined;
  } catch (error) {
    throw new Refusal("invalid", `What the script wrote to $TIDEGATE_OUTPUT is not JSON: ${messageOf(error)}.`, {
      fix: "Write one JSON value, with double quotes around text.",
    });
  }
}
