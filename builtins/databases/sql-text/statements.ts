// What users' SQL must be like. `check` and the worker ask the same questions.

import { type Dialect, Refusal, type Statement } from "../../../extend.ts";
import { PERIOD_VALUES } from "./period-values.ts";
import { type ScriptStatement, splitScript } from "./split.ts";

const CONTROLS_TRANSACTION =
  /^(begin(?! not atomic)|start transaction|commit|end|abort|rollback(?!( work| transaction)? to)|prepare transaction|set( session)? autocommit)( |$)/;

/** `valueNames` is `undefined` if they are not known yet. */
export function readScript(
  script: string,
  dialect: Dialect,
  valueNames: string[] | undefined,
  inTransaction: boolean,
): ScriptStatement[] {
  const statements = splitScript(script, dialect);
  if (statements.length === 0) throw new Refusal("invalid", "The SQL has no statement.", { fix: "Write one." });
  for (const { line, names, words } of statements) {
    const refuse = (fault: string, fix: string): never => {
      throw new Refusal("invalid", `line ${line} of the SQL: ${fault}.`, { fix });
    };
    const known = [...PERIOD_VALUES, ...(valueNames ?? names)];
    const unknown = names.find((name) => !known.includes(name));
    if (unknown) refuse(`:${unknown} has no value`, `Add it to values, or use one of :${known.join(", :")}.`);
    if (inTransaction && CONTROLS_TRANSACTION.test(words.slice(0, 3).join(" "))) {
      refuse("the node begins and ends the transaction itself", "Remove this statement, or set transaction: false.");
    }
    // A statement that stands alone has nothing to be split from.
    if (inTransaction && statements.length > 1 && dialect.commitsImplicitly(words) === true) {
      refuse(
        `${words[0]?.toUpperCase()} commits by itself in this database, so the script cannot commit as a whole`,
        words[0] === "truncate"
          ? "Use DELETE, or set transaction: false to commit each statement as it runs."
          : "Move it to a node of its own, or set transaction: false to commit each statement as it runs.",
      );
    }
    const fault = dialect.statementFault(words);
    if (fault) refuse(fault.cause, fault.fix);
  }
  return statements;
}

/** A query, or the condition of one. */
export function readQuery(text: string, dialect: Dialect, valueNames: string[] | undefined): ScriptStatement {
  const [query, ...others] = readScript(text, dialect, valueNames, true);
  if (query && others.length === 0) return query;
  throw new Refusal("invalid", "A query, or a where, must be one statement, and this has several.", {
    fix: "Put the others in a SQL node before it.",
  });
}

/** One statement, from text and from statements whose values are bound. */
export function joined(...pieces: (Statement | string)[]): Statement {
  const whole: Statement = { parts: [""], values: [] };
  for (const piece of pieces) {
    const { parts, values } = typeof piece === "string" ? { parts: [piece], values: [] } : piece;
    const open = whole.parts.pop() ?? "";
    whole.parts.push(open + parts[0], ...parts.slice(1));
    whole.values.push(...values);
  }
  return whole;
}
