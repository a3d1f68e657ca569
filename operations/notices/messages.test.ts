import { expect, test } from "vitest";
import { compile } from "../../definitions/compile/compile.ts";
import { dimension, task } from "../../index.ts";
import { catalogOf } from "../../rules/deploy/redeploy.ts";
import { messageOf } from "./messages.ts";

test("a notice without a run links to its partition and period", () => {
  const per = dimension("tenant", { values: ["a&b"] });
  const knownCatalog = catalogOf([compile([task("load", { per, run: () => null })]).manifest]);
  const { id: taskId } = [...knownCatalog.tasks.values()].find(({ partition }) => partition);
  const notice = { id: "1", taskId, period: "2027-10-31T02+01:00", runId: null, createdAt: 0 };
  const link = new URL(messageOf({ publicUrl: "https://example.com", store: { knownCatalog } }, [notice]).link);
  expect(link.pathname).toBe("/tasks/default/load");
  expect(Object.fromEntries(link.searchParams)).toEqual({ period: notice.period, partition: "tenant=a&b" });
});
