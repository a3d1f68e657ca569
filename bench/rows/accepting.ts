// Accepting events over HTTP, against a bare Hono route that does one INSERT for each.
import autocannon from "autocannon";
import { now } from "../mark.ts";
import { alternate, faster, figure, type Line, median, until } from "../measure.ts";
import { HEADERS } from "../process.ts";
import type { Servers } from "../servers.ts";
import { type Side, withSides } from "../sides.ts";

const EVENTS = 20_000;
const JOB = { groups: [["task"]], stages: [["run"]] };

export function accepting(servers: Servers, asked?: number): Promise<Line[]> {
  let sent = 0;
  // Each has a period of its own, so each owes a wake.
  const nextBody = (): string => {
    const period = new Date(Date.UTC(2020, 0, 1, 0, sent++)).toISOString().slice(0, 16);
    return JSON.stringify({ period, payload: { uri: `s3://landing/${period}.csv` } });
  };

  async function load({ kind, url, sql, usage }: Side): Promise<{ ms: number; judgedMs: number; statements: number }> {
    const [before, start] = [await usage(), now()];
    let ms = 0;
    const result = await autocannon({
      url: `${url}/v1/events/landed`,
      method: "POST",
      headers: HEADERS,
      connections: 64,
      amount: EVENTS,
      sampleInt: 10,
      requests: [
        {
          setupRequest: (request) => ({ ...request, body: nextBody() }),
          onResponse() {
            ms = now() - start;
          },
        },
      ],
    });
    if (result["2xx"] !== EVENTS) throw new Error(`${kind} accepted ${result["2xx"]} of ${EVENTS} events.`);
    if (kind === "Tidegate") {
      await until(async () => (await sql`select from tidegate.wakes limit 1`).length === 0);
      const [{ left }] = await sql<[{ left: number }]>`
        select ((select count(*) from tidegate.occurrences) - (select count(*) from tidegate.judgments))::int as left`;
      if (left !== 0) throw new Error(`${left} events were never judged.`);
    }
    return { ms, judgedMs: now() - start, statements: ((await usage()).statements - before.statements) / EVENTS };
  }

  return withSides(
    servers,
    [
      ["Tidegate", JOB],
      ["floor", JOB],
    ],
    async (sides) => {
      const [ours = [], bare = []] = await alternate(sides, { warmUp: 1, usual: 3, asked }, load);
      const of = (results: typeof ours, key: keyof (typeof ours)[number]): number =>
        median(results.map((each) => each[key]));
      const line = (work: string, key: "ms" | "judgedMs", least?: number): Line => ({
        work,
        tidegate: figure((EVENTS * 1000) / of(ours, key), "events/s"),
        against: `bare route: ${figure((EVENTS * 1000) / of(bare, "ms"), "events/s")}`,
        ...faster(of(bare, "ms") / of(ours, key), least),
      });
      return [
        line("Accepting events, 64 connections", "ms", 1),
        line("… until the last is judged too", "judgedMs"),
        {
          work: "… SQL statements an event",
          tidegate: figure(of(ours, "statements")),
          against: `bare route: ${figure(of(bare, "statements"))}`,
          ratio: "",
          target: "",
        },
      ];
    },
  );
}
