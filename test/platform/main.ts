// Usage: npm run platform
import { runDay } from "./day.ts";

const undo = [];
const interrupted = new Promise((_, reject) => {
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => reject(new Error("Interrupted.")));
});
await Promise.race([runDay({ say: console.log, defer: (step) => undo.push(step) }), interrupted]).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
for (const step of undo.reverse()) await step();
process.exit();
