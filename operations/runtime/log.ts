export type LogFields = Record<string, string | number | boolean | null | undefined>;

/** Tidegate's own log, as opposed to a run's. */
export type Log = (level: "info" | "warn" | "error", message: string, fields?: LogFields) => void;

export const logToStderr: Log = (level, message, fields) => {
  process.stderr.write(`${JSON.stringify({ time: new Date().toISOString(), level, message, ...fields })}\n`);
};

export function causeOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause ? `${error.message}: ${causeOf(error.cause)}` : error.message;
}
