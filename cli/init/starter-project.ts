// The files that `init` writes.

const PIPELINE = `import { event, plan, schedule, task } from "tidegate";
import { z } from "zod";

// Each day's period runs at 02:00 on the day after, when its data is complete.
const nightly = schedule("nightly", { every: "day", at: "02:00", for: "previous" });

// Another system sends this, by HTTP or with \`tidegate event send\`.
export const ratesLanded = event("rates-landed", {
  cycle: "day",
  payload: z.object({ euroToDollar: z.number().positive() }),
});

export const orders = task("orders", {
  retry: { attempts: 3, delay: "1m" },
  nodes(node) {
    const extract = node("extract", {
      run({ period, log }) {
        log(\`Reading the orders of \${period.key}\`);
        return [{ euros: 120 }, { euros: 80 }];
      },
    });
    const total = node("total", {
      after: { extract },
      run: ({ input }) => input.extract.reduce((sum, order) => sum + order.euros, 0),
    });
    return { total };
  },
});

export const revenue = task("revenue", {
  async run({ period, upstream, event, log }) {
    const [run] = await upstream(orders);
    const dollars = (run?.outputs.total ?? 0) * event(ratesLanded).euroToDollar;
    log(\`Revenue for \${period.key}: \${dollars.toFixed(2)} dollars\`);
    return { dollars };
  },
});

// \`revenue\` starts once it has the orders and the rates of the same day, whichever comes first.
export const daily = plan("daily", {
  groups(group) {
    const load = group("load", { tasks: [orders], on: nightly });
    group("report", { tasks: [revenue], after: [load, ratesLanded] });
  },
});
`;

const PIPELINE_TEST = `import { runTask, simulate } from "tidegate/testing";
import { expect, test } from "vitest";
import { daily, orders, ratesLanded, revenue } from "./pipeline.ts";

test("revenue waits for the rates of its own day", () => {
  const project = simulate([daily], { from: "2027-03-01T12:00Z" }).advanceTo("2027-03-02T09:00Z");
  expect(project.why(revenue, "2027-03-01").reason.summary).toContain("rates-landed 2027-03-01 has not come");

  project.send(ratesLanded, { period: "2027-03-01", payload: { euroToDollar: 1.5 } }).advance("5m");
  expect(project.runs(revenue)).toMatchObject([{ period: "2027-03-01", status: "succeeded" }]);
});

test("revenue converts the day's orders", async () => {
  const run = await runTask(revenue, {
    period: "2027-03-01",
    events: [{ event: ratesLanded, payload: { euroToDollar: 1.5 } }],
    upstream: [{ task: orders, outputs: { total: 200 } }],
  });
  expect(run.outputs.run).toEqual({ dollars: 300 });
});
`;

const TSCONFIG = {
  compilerOptions: {
    target: "es2023",
    module: "preserve",
    strict: true,
    allowImportingTsExtensions: true,
    skipLibCheck: true,
    noEmit: true,
  },
};

const WORKFLOW = `name: Tidegate
on: pull_request
permissions:
  contents: read
jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      # Not through npx, which would fetch whatever has this name on npm if Tidegate were not installed.
      - run: node_modules/.bin/tidegate check
      - run: node_modules/.bin/tidegate diff "origin/$GITHUB_BASE_REF" --markdown >> "$GITHUB_STEP_SUMMARY"
`;

/** By path. The example is apart, since a project that has definitions has no use for it. */
export function settingsFiles(project: string, tidegate: string): Record<string, string> {
  const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
  return {
    "package.json": json({
      private: true,
      type: "module",
      scripts: { test: "vitest run" },
      dependencies: { tidegate, zod: "^4" },
      devDependencies: { vitest: "^4" },
    }),
    "tidegate.config.ts": `import { config } from "tidegate";\n\nexport default config({ project: "${project}", timeZone: "UTC" });\n`,
    "tsconfig.json": json(TSCONFIG),
    ".github/workflows/tidegate.yml": WORKFLOW,
  };
}

export const EXAMPLE_TEST = "definitions/pipeline.test.ts";
export const EXAMPLE_FILES: Record<string, string> = {
  "definitions/pipeline.ts": PIPELINE,
  [EXAMPLE_TEST]: PIPELINE_TEST,
};
