import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { compute, fitted, type NodeCall, Refusal, textOf } from "../../../extend.ts";
import type { ScriptSettings } from "./declare.ts";
import { environmentOf } from "./environment.ts";
import { outputIn } from "./output.ts";
import { type ProcessPlan, runProcess } from "./run-process.ts";
import { commandFor, strictFlagsOf } from "./shebang.ts";
import { Transcript } from "./transcript.ts";

type ScriptCall = NodeCall<ScriptSettings>;

export async function runShell(call: ScriptCall): Promise<unknown> {
  const { script = "", file, interpreter = "bash" } = call.settings;
  if (file) return runScript(call, await fileCommand(call, file, "bash"));
  return runScript(call, [interpreter, ...(await strictFlagsOf(interpreter)), "-c", script, call.spec.name]);
}

export async function runPython(call: ScriptCall): Promise<unknown> {
  const { script = "", file, interpreter = "python3" } = call.settings;
  const program = file ? await fileCommand(call, file, "python3") : [interpreter, "-c", script];
  // Unbuffered, or nothing would reach the log until the script ends.
  return runScript(call, program, { PYTHONUNBUFFERED: "1" });
}

async function fileCommand({ settings, directory }: ScriptCall, file: string, fallback: string): Promise<string[]> {
  const path = resolve(directory, file);
  return [...(await commandFor(path, settings.interpreter, fallback)), path];
}

async function runScript(call: ScriptCall, program: string[], defaults: NodeJS.ProcessEnv = {}): Promise<unknown> {
  const { settings, context } = call;
  const cwd = resolve(call.directory, settings.cwd ?? ".");
  if (!existsSync(cwd)) throw new Refusal("not-found", `The folder ${cwd} does not exist on this worker.`);
  const args = (await compute(settings.args ?? [], context)).map((value, index) => textOf(value, `args[${index}]`));
  const env = { ...defaults, ...(await environmentOf(call)) };
  const output = await call.protectFromAbandon(runInScratch(call, { command: [...program, ...args], cwd, env }));
  return settings.output ? fitted(settings.output, output, "output") : output;
}

async function runInScratch(call: ScriptCall, plan: Pick<ProcessPlan, "command" | "cwd" | "env">): Promise<unknown> {
  const scratch = await mkdtemp(join(tmpdir(), "tidegate-node-"));
  try {
    const outputFile = join(scratch, "output.json");
    // What a shell script prints is often data, while Python's loggers are often pointed at standard output.
    const transcript = new Transcript(call.spec.kind === "python" ? ["stdout", "stderr"] : ["stderr"]);
    const ending = await runProcess({
      ...plan,
      env: { ...plan.env, TIDEGATE_OUTPUT: outputFile },
      scratch,
      signal: call.context.signal,
      graceMs: call.graceMs,
      onLine(stream, line) {
        const plain = stripVTControlCharacters(line);
        call.services.log(transcript.read(stream, plain), plain);
      },
    }).catch(explainTooLong);
    if (ending !== 0) {
      const how = typeof ending === "number" ? `exited with code ${ending}` : `was killed by ${ending}`;
      const { lastWords } = transcript;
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
