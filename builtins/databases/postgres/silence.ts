import { allRows, bound, type DriverSession } from "../../../extend.ts";

/** The server ends a transaction whose worker is silent for this long, or for less if it is set to. */
const SILENCE_MS = 120_000;

/** Has the server free the locks of a worker that is frozen or gone. Gives how often a live one must ping it, in ms. */
export async function limitSilence(session: DriverSession, isLocal: boolean): Promise<number> {
  const [[silenceMs] = []] = await allRows(
    session,
    bound`select wanted, set_config(name, wanted::text, ${isLocal})
      from pg_settings join (values ('idle_in_transaction_session_timeout', ${SILENCE_MS}::int),
        ('tcp_keepalives_idle', 60), ('tcp_keepalives_interval', 10), ('tcp_keepalives_count', 6)
      ) as limits (name, most) using (name), least(nullif(setting::int, 0), most) as wanted order by name`,
  );
  return Number(silenceMs) / 4;
}
