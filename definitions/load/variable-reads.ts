// Which variables a project's own code reads as it loads. Its declarations may then differ from machine to machine.

/** Stands for the names when the code takes all the variables, or takes them in a way that cannot be watched. */
const ANY = "process.env";
const IMPORTS_ENV = /^import\b[^;]*[{,]\s*env\b[^;]*from\s*"(node:)?process"/m;

/** `scriptName` is the project's bundle in a stack, and `code` its text. Loads must take turns. */
export async function watchingVariables<Result>(
  scriptName: string,
  code: string,
  evaluate: () => Promise<Result>,
): Promise<[Result, string[]]> {
  const names = new Set(IMPORTS_ENV.test(code) ? [ANY] : []);
  const note = (name: string | symbol): void => {
    if (typeof name === "string" && !names.has(ANY)) names.add(name);
  };
  let real = process.env;
  const watched = new Proxy(real, {
    get(_target, name) {
      note(name);
      return Reflect.get(real, name);
    },
    has(_target, name) {
      note(name);
      return name in real;
    },
    ownKeys() {
      note(ANY);
      return Reflect.ownKeys(real);
    },
    // The environment refuses a write whose receiver is a proxy.
    set: (_target, name, value) => Reflect.set(real, name, value),
  });
  // Node.js and packages read variables of their own, such as DEBUG, which say nothing about the declarations.
  const get = (): NodeJS.ProcessEnv => (callerOf(get).includes(scriptName) ? watched : real);
  const set = (value: NodeJS.ProcessEnv): void => {
    if (value !== watched) real = value;
  };
  Object.defineProperty(process, "env", { get, set, configurable: true });
  try {
    return [await evaluate(), [...names].sort()];
  } finally {
    Object.defineProperty(process, "env", { value: real, writable: true, configurable: true });
  }
}

function callerOf(callee: () => unknown): string {
  const site: { stack?: string } = {};
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 1;
  Error.captureStackTrace(site, callee);
  Error.stackTraceLimit = limit;
  return String(site.stack);
}
