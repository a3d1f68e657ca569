/** npx passes on a signal that its whole process group was sent, so one Ctrl-C can arrive twice. */
const ECHO_MS = 1000;

/** Resolves at the first of these signals, and calls `insist` at each later one. */
export function firstSignal(signals: NodeJS.Signals[], insist: (signal: NodeJS.Signals) => void): Promise<void> {
  let firstAt: number | undefined;
  return new Promise((resolve) => {
    for (const signal of signals) {
      process.on(signal, () => {
        firstAt ??= Date.now();
        if (Date.now() - firstAt > ECHO_MS) insist(signal);
        else resolve();
      });
    }
  });
}
