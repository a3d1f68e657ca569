import { open } from "node:fs/promises";
import { basename } from "node:path";
import { execa } from "execa";
import { Refusal } from "../../../extend.ts";

const MAX_LINE_BYTES = 4096;

/** Without these, a shell goes on after a command has failed, and the script succeeds. */
const STRICT_FLAGS = ["-eu", "-o", "pipefail"];
/** Without this, bash turns `-e` off inside `$(…)`. */
const INHERIT_ERREXIT = ["-O", "inherit_errexit"];
const BASH_USAGE_ERROR = 2;

const flagsByBash = new Map<string, string[]>();

/** The flags that make a shell stop at the first command that fails. */
export async function strictFlagsOf(shell: string): Promise<string[]> {
  if (basename(shell) !== "bash") return STRICT_FLAGS;
  const known = flagsByBash.get(shell);
  if (known) return known;
  // Before 4.4, as on macOS, bash refuses to start with the option.
  const { exitCode } = await execa(shell, [...INHERIT_ERREXIT, "-c", ":"], {
    reject: false,
    stdio: "ignore",
    extendEnv: false,
    env: { PATH: process.env.PATH },
  });
  const flags = exitCode === BASH_USAGE_ERROR ? STRICT_FLAGS : [...STRICT_FLAGS, ...INHERIT_ERREXIT];
  flagsByBash.set(shell, flags);
  return flags;
}

/**
 * The program and flags that run a script file: those of its `#!` line, else `fallback`. An `interpreter` takes the
 * program's place, and keeps its flags. The file need not be executable, as archives and images often lose that bit.
 */
export async function commandFor(file: string, interpreter: string | undefined, fallback: string): Promise<string[]> {
  const line = /^\uFEFF?#![ \t]*(\S.*)/.exec(await startOf(file))?.[1]?.trim();
  if (!line) return strictly(interpreter ?? fallback);
  const words = line.split(/\s+/);
  const [program = "", first = ""] = words;
  const isEnv = basename(program) === "env";
  if (interpreter) {
    const programAt = isEnv ? words.findIndex((word, index) => index > 0 && !/^-|=/.test(word)) : 0;
    const rest = words.slice(programAt + 1);
    // Anything but a flag, such as the `run` of `uv run`, belongs to the program that is replaced.
    return [interpreter, ...(rest[0]?.startsWith("-") ? rest : [])];
  }
  // `env -S` splits the rest itself, and knows about quotes.
  return isEnv && first.startsWith("-S") ? [program, line.slice(program.length).trim()] : words;
}

async function strictly(program: string): Promise<string[]> {
  const name = basename(program);
  if (["bash", "zsh", "ksh"].includes(name)) return [program, ...(await strictFlagsOf(program))];
  // Not every sh has pipefail.
  return ["sh", "dash"].includes(name) ? [program, "-eu"] : [program];
}

async function startOf(file: string): Promise<string> {
  const handle = await open(file).catch(({ code }: NodeJS.ErrnoException) => {
    throw new Refusal("not-found", `The script ${file} cannot be read on this worker (${code}).`);
  });
  try {
    const { buffer, bytesRead } = await handle.read({ buffer: Buffer.alloc(MAX_LINE_BYTES) });
    return buffer.toString("utf8", 0, bytesRead);
  } finally {
    await handle.close();
  }
}
