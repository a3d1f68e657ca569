import { entriesOf, fingerprintOf, type NodeCall, NodeFailure } from "../../../extend.ts";
import { argumentsOf, type DbtArguments } from "./arguments.ts";
import { resultsThatSkipped } from "./artifacts.ts";
import type { DbtOutput, DbtSettings } from "./declare.ts";
import { type Invocation, invoke } from "./invoke.ts";
import { changeSince, isBuilt, isHook, isLeft, isTest, type Outcome, outcomesOf, type Progress } from "./progress.ts";
import { failureInWords, report } from "./report.ts";

type Call = NodeCall<DbtSettings>;

/** The index at which the progress is kept. */
const PROGRESS = 0;
/** dbt's exit code when it went through its selection and some nodes failed. With another, results may be missing. */
const SOME_FAILED = 1;

export async function run(call: Call): Promise<DbtOutput> {
  const { services, context } = call;
  const args = await argumentsOf(call);
  const earlier = await progressOf(call);
  if (earlier?.invokedWith === (await fingerprintOfWork(call, args))) {
    const left = earlier.outcomes.filter(isLeft).map(({ id }) => id);
    context.log(`${left.length} of dbt's ${earlier.outcomes.length} nodes are left from earlier attempts.`);
    const retry = await call.protectFromAbandon(invoke(call, args, resultsThatSkipped(earlier.schema, left)));
    const change = isComplete(retry) && retry.artifacts && changeSince(earlier.outcomes, retry.artifacts);
    if (!change) return conclude(call, args, retry, earlier.outcomes);
    context.log.warn(`The whole selection runs again, because ${change}.`);
  } else if (earlier)
    context.log.warn("The whole selection runs again, because dbt's arguments or environment have changed.");

  await services.finishItem(PROGRESS, null);
  return conclude(call, args, await call.protectFromAbandon(invoke(call, args)), []);
}

/** What the last attempt left, or else the run that an operator has retried from its failed nodes. */
async function progressOf({ services }: Call): Promise<Progress | null> {
  const own = (await services.finishedItems()).get(PROGRESS);
  if (own !== undefined) return own as Progress | null;
  const resumed = (await services.resumedItems()).get(PROGRESS) ?? null;
  if (resumed) await services.finishItem(PROGRESS, resumed);
  return resumed as Progress | null;
}

/** A variable can choose dbt's schema. `secrets` are left out, since a retry often follows a password's repair. */
async function fingerprintOfWork({ settings, context }: Call, { common, selection }: DbtArguments): Promise<string> {
  const inherited = (settings.inheritEnv ?? []).map((name) => [name, process.env[name]]);
  const variables = [...inherited, ...(await entriesOf(settings.env, context))];
  return fingerprintOf([...common, ...selection, ...variables.map(([name, value]) => `${name}=${value}`)]);
}

function isComplete({ ending }: Invocation): boolean {
  return ending === 0 || ending === SOME_FAILED;
}

/** Shows the results, keeps what a retry needs, and fails unless dbt did something and all of it succeeded. */
async function conclude(
  call: Call,
  args: DbtArguments,
  invocation: Invocation,
  earlier: Outcome[],
): Promise<DbtOutput> {
  const { ending, artifacts, unmatched, lastWords } = invocation;
  const outcomes = artifacts ? outcomesOf(artifacts, earlier) : [];
  if (artifacts) await report(call, outcomes, artifacts.results);
  if (unmatched.length > 0) {
    throw new NodeFailure(`Nothing in the dbt project matches ${unmatched.map((term) => `"${term}"`).join(" or ")}.`, {
      fix: "Correct it in select, or take it out.",
      retry: false,
    });
  }

  const left = outcomes.filter(isLeft);
  if (artifacts && isComplete(invocation) && left.length > 0) {
    // A hook such as a grant acts on what its own invocation built, so after its failure everything runs again.
    const progress = { invokedWith: await fingerprintOfWork(call, args), schema: artifacts.schema, outcomes };
    await call.services.finishItem(PROGRESS, left.some(isHook) ? null : progress);
    throw new NodeFailure(failureInWords(outcomes));
  }
  if (ending !== 0) {
    const how = typeof ending === "number" ? `exited with code ${ending}` : `was killed by ${ending}`;
    throw new NodeFailure(`dbt ${how}${lastWords ? `: ${lastWords}` : "."}`);
  }

  const worked = outcomes.filter(({ status }) => status !== "no-op");
  const [built, tests] = [worked.filter(isBuilt), worked.filter(isTest)];
  if (built.length + tests.length === 0) {
    throw new NodeFailure(`dbt ${artifacts ? "built nothing and ran no test" : "wrote no run_results.json"}.`, {
      fix: "Check what the node selects, and that its models are enabled.",
      retry: false,
    });
  }
  const warned = tests.filter(({ status }) => status === "warn");
  return { built: built.map(({ id }) => id), tests: tests.length, warned: warned.map(({ id }) => id) };
}
