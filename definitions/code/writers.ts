// Which statements change a top-level variable while the project loads, as `RATES.set("EUR", 1.1)` does. Code that reads
// the variable depends on them, though it does not name them.
import type { Modules, Target } from "./modules.ts";
import type { Statement } from "./syntax.ts";
import type { Use } from "./uses.ts";

type StatementTarget = Extract<Target, { kind: "statement" }>;

interface User {
  target: StatementTarget;
  role: Use["role"];
  /** It may run as its module loads, and not only when someone calls it. */
  atLoad: boolean;
}

export interface Writers {
  /** By the statement that declares the variable. */
  of: Map<Statement, StatementTarget[]>;
  /** The statements that name a variable of the project's and change it. */
  direct: Set<Statement>;
}

export function findWriters(modules: Modules): Writers {
  const writers: Writers = { of: new Map(), direct: new Set() };
  const writes = ({ role, kind }: Use): boolean => role === "write" && kind === "top-level";
  if (!modules.all().some(({ syntax }) => syntax?.uses.some(writes))) return writers;
  const users = usersOf(modules);
  for (const variable of users.keys()) {
    const found = new Map<Statement, StatementTarget>();
    // A function that changes the variable counts through the statements that call it, directly or not.
    const pending = writesOf(variable, users);
    for (const { target } of pending) writers.direct.add(target.statement);
    const followed = new Set<Statement>();
    for (const { target, atLoad } of pending) {
      if (atLoad) found.set(target.statement, target);
      if (atLoad || followed.has(target.statement)) continue;
      followed.add(target.statement);
      for (const user of users.get(target.statement) ?? []) {
        if (user.role === "call" || user.target.statement.names.length === 0) pending.push(user);
      }
    }
    if (found.size > 0) writers.of.set(variable, [...found.values()]);
  }
  return writers;
}

/** The changes to a variable, also those made through another name for it. */
function writesOf(variable: Statement, users: Map<Statement, User[]>): User[] {
  const writes: User[] = [];
  const names = new Set([variable]);
  for (const name of names) {
    for (const user of users.get(name) ?? []) {
      if (user.role === "write") writes.push(user);
      if (user.role === "alias") names.add(user.target.statement);
    }
  }
  return writes;
}

function usersOf(modules: Modules): Map<Statement, User[]> {
  const users = new Map<Statement, User[]>();
  for (const module of modules.all()) {
    for (const statement of module.syntax?.statements ?? []) {
      for (const use of module.excerpt([statement]).uses) {
        const atLoad = !use.inFunction || statement.names.length === 0;
        for (const used of modules.resolve(module, use)) {
          if (used.kind !== "statement") continue;
          const list = users.get(used.statement) ?? [];
          list.push({ target: { kind: "statement", module, statement }, role: use.role, atLoad });
          users.set(used.statement, list);
        }
      }
    }
  }
  return users;
}
