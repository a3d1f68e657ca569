import { entriesOf, type NodeCall, readSecret, textOf } from "../../../extend.ts";
import type { EnvironmentSettings } from "./declare.ts";

/** What programs need to be found and to run. Any other variable of the worker may be a credential. */
const HARMLESS = new Set([
  ...["PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TZ", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE"],
  ...["LD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"],
  ...["VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "PYENV_ROOT", "PYENV_VERSION", "JAVA_HOME"],
]);

function inheritedEnvironment(more: readonly string[]): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => HARMLESS.has(name) || more.includes(name)));
}

/** `TIDEGATE_PARTITION_TENANT` for each dimension, and `TIDEGATE_PARTITION` with them all as JSON. */
function partitionVariables(partition: Readonly<Record<string, string>>): NodeJS.ProcessEnv {
  const own = Object.entries(partition).map(([name, value]) => [`TIDEGATE_PARTITION_${name.toUpperCase()}`, value]);
  return own.length > 0 ? { ...Object.fromEntries(own), TIDEGATE_PARTITION: JSON.stringify(partition) } : {};
}

/** The variables that a program is started with. */
export async function environmentOf(call: NodeCall<EnvironmentSettings>): Promise<NodeJS.ProcessEnv> {
  const { settings, context, job } = call;
  const own = (await entriesOf(settings.env, context)).map(([name, value]) => [name, textOf(value, `env.${name}`)]);
  const secrets = Object.entries(settings.secrets ?? {}).map(([name, envName]) => [name, readSecret(envName)]);
  return {
    ...inheritedEnvironment(settings.inheritEnv ?? []),
    TIDEGATE_TASK: job.task,
    TIDEGATE_RUN_ID: job.runId,
    TIDEGATE_PERIOD: context.period.key,
    TIDEGATE_PERIOD_START: context.period.start.toISOString(),
    TIDEGATE_PERIOD_END: context.period.end.toISOString(),
    ...partitionVariables(context.partition),
    TIDEGATE_ATTEMPT: String(context.attempt),
    TIDEGATE_IDEMPOTENCY_KEY: context.idempotencyKey,
    ...Object.fromEntries([...own, ...secrets]),
  };
}
