// A pooler such as PgBouncer lends a backend for one transaction, and then to someone else, with whatever was left in it.
import { allRows, bound, type DriverSession, Refusal, type StatementFault } from "../../../extend.ts";

const SESSION_MODE = /(?<=[?&])pool_mode=session(&|$)/;
const LASTING_STATEMENT =
  /^(set(?! (local|transaction|constraints)( |$))|reset|prepare(?! transaction)|listen|load|discard)( |$)/;
const LASTING_WORDS =
  / (create( or replace)?( global| local)?|into) temp(orary)? | pg_(try_)?advisory_lock(_shared)? | with hold /;

/** Takes `pool_mode=session`, which is meant for us, out of the URL. */
export function readPoolMode(given: string): { url: string; keepsSession: boolean } {
  return { url: given.replace(SESSION_MODE, "").replace(/[?&]$/, ""), keepsSession: SESSION_MODE.test(given) };
}

/** Outside a transaction, the next statement would miss what this one leaves, and another client would find it. */
export function needsSession(words: string[]): StatementFault | undefined {
  const text = words.join(" ");
  const setsConfig = words.includes("set_config") && (words.includes("false") || !words.includes("true"));
  const isLasting = LASTING_STATEMENT.test(text) || setsConfig || LASTING_WORDS.test(` ${text} `);
  if (!isLasting || text.includes("on commit drop")) return undefined;
  return {
    cause: "it changes the session, and behind a pooler each statement may run in another",
    fix: "Remove transaction: false, or connect to the server itself. If the pooler is in session mode, add pool_mode=session to the URL.",
  };
}

/** For a script outside a transaction. PgBouncer carries these settings from backend to backend, and no others. */
export async function setCarriedSettings(session: DriverSession, timeZone: string): Promise<void> {
  const [[isExact] = []] = await allRows(
    session,
    bound`select current_setting('bytea_output') = 'hex' and current_setting('extra_float_digits')::int > 0,
      set_config('timezone', ${timeZone}, false), set_config('datestyle', 'iso', false),
      set_config('standard_conforming_strings', 'on', false)`,
  );
  if (isExact) return;
  throw new Refusal("invalid", "The server's bytea_output or extra_float_digits would change the values read.", {
    fix: "Behind a pooler they can be set only in a transaction. Remove transaction: false, or restore their defaults.",
  });
}

/** Call it as a transaction begins. What it gives must be called just before COMMIT, and restores the backend. */
export async function watchBackend(session: DriverSession): Promise<() => Promise<void>> {
  const [[settings, role] = []] = await allRows(
    session,
    `select (select json_object_agg(name, setting)::text from pg_settings
      where source = 'session' and name not like 'transaction\\_%'), current_setting('role')`,
  );
  return async () => {
    await session.run(RELEASE_LASTING);
    // Deferred triggers must see the script's own settings and temporary tables.
    await session.run("set constraints all immediate");
    await session.run("close all");
    await session.run(RESET_SESSION);
    await session.run(bound`select set_config(key, value, false) from json_each_text(${settings}::json)`);
    await session.run(bound`select set_config('role', ${role}, false)`);
  };
}

// Even a rollback would keep these. Each advisory lock becomes the transaction's, so that it holds until the commit.
const RELEASE_LASTING = `do $$ declare held record; begin
  for held in select classid, objid, objsubid, mode from pg_locks where locktype = 'advisory' and pid = pg_backend_pid() loop
    execute format('select pg_advisory_xact_lock%s(%s)',
      case held.mode when 'ShareLock' then '_shared' else '' end,
      case held.objsubid when 1 then format('%L::bigint', held.classid::bigint << 32 | held.objid::bigint)
        else format('%L::int, %L::int', held.classid::int, held.objid::int) end);
  end loop;
  perform pg_advisory_unlock_all();
  for held in select name from pg_prepared_statements where from_sql loop
    execute format('deallocate %I', held.name);
  end loop;
end $$`;

const RESET_SESSION = `do $$ begin
  set session authorization default;
  unlisten *;
  discard temp;
  discard sequences;
  reset all;
  set local client_encoding = 'UTF8';
end $$`;
