// What users' code prints in a node process, as with `console.log`. The worker passes it on to its own output.
import { redact } from "../nodes/secrets.ts";

type Write = typeof process.stdout.write;

export function redactOutput(): void {
  for (const stream of [process.stdout, process.stderr]) {
    const write = stream.write.bind(stream) as (chunk: unknown, ...rest: unknown[]) => boolean;
    stream.write = ((chunk: string | Uint8Array, ...rest: unknown[]) => {
      const text = typeof chunk === "string" ? chunk : Buffer.from(chunk).toString();
      const shown = redact(text);
      return write(shown === text ? chunk : shown, ...rest);
    }) as Write;
  }
}

/** What modules print as they load is shown once, on standard error, and not again for each process. */
export async function whileLoading<Result>(output: "show" | "drop", load: () => Promise<Result>): Promise<Result> {
  const { stdout, stderr } = process;
  const [writeOut, writeError] = [stdout.write, stderr.write];
  const write = writeError as (chunk: unknown, ...rest: unknown[]) => boolean;
  stdout.write = ((chunk: unknown, ...rest: unknown[]) => write(output === "show" ? chunk : "", ...rest)) as Write;
  const diverted = stdout.write;
  stderr.write = diverted;
  try {
    return await load();
  } finally {
    stdout.write = writeOut;
    stderr.write = writeError;
  }
}
