import { randomInt } from "node:crypto";
import { Command, Option } from "commander";
import { wholeNumber } from "../../cli/arguments.ts";
import { GUARDS } from "./build-copy.ts";
import { rounds, runChaos } from "./chaos.ts";

const options = new Command("npm run chaos --")
  .option("--seed <number>", "sets the faults, their order and their timing", wholeNumber(0, 2 ** 32))
  .option("--rounds <count>", `each has ${rounds(1).length} faults`, wholeNumber(1, 100), 5)
  .addOption(new Option("--without <guard>", "cut a guard out of a copy of the build").choices(Object.keys(GUARDS)))
  .parse()
  .opts();
const { seed = randomInt(1_000_000), without } = options;

console.log(`Seed ${seed}.`);
const started = Date.now();
const say = (line: string): void =>
  console.log(`${`${Math.round((Date.now() - started) / 1000)}`.padStart(4)} s  ${line}`);
const faults = rounds(options.rounds);
const { broken, missing, runs, repeats, overtaken, folder } = await runChaos({ seed, faults, without, say });

say(`${runs} runs. ${repeats} nodes were started again, and ${overtaken} ended in a worker that had lost them.`);
// A run that is cut short leaves work that had no time to end.
const failures = broken.length > 0 ? broken : missing.map((subject) => `${subject} never ran.`);
for (const failure of failures.slice(0, 20)) console.log(failure);
if (failures.length === 0) console.log(`The promise held through ${faults.length} faults.`);
else console.log(`The promise was broken.${without ? "" : ` The journal and the logs are in ${folder}.`}`);
process.exit(failures.length === 0 ? 0 : 1);
