/** What programs need to be found and to run. Any other variable of the worker may be a credential. */
const HARMLESS = new Set([
  ...["PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TZ", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE"],
  ...["LD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"],
  ...["VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "PYENV_ROOT", "PYENV_VERSION", "JAVA_HOME"],
]);

export function inheritedEnvironment(more: readonly string[]): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => HARMLESS.has(name) || more.includes(name)));
}

/** `TIDEGATE_PARTITION_TENANT` for each dimension, and `TIDEGATE_PARTITION` with them all as JSON. */
export function partitionVariables(partition: Readonly<Record<string, string>>): NodeJS.ProcessEnv {
  const own = Object.entries(partition).map(([name, value]) => [`TIDEGATE_PARTITION_${name.toUpperCase()}`, value]);
  return own.length > 0 ? { ...Object.fromEntries(own), TIDEGATE_PARTITION: JSON.stringify(partition) } : {};
}
