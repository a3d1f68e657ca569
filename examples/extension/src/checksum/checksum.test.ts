import { nodeKindConformance } from "tidegate/testing";
import { test } from "vitest";
import { checksum } from "./declare.ts";

const OF_NOTHING = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

const cases = nodeKindConformance({
  succeeds: {
    nodes: (node) => node.use(checksum)("sum", { path: "/dev/null", expected: OF_NOTHING }),
    output: { hex: OF_NOTHING, bytes: 0 },
  },
  fails: {
    nodes: (node) => node.use(checksum)("sum", { path: "declare.ts", expected: OF_NOTHING }),
    message: "Fetch the file again.",
  },
  hangs: { nodes: (node) => node.use(checksum)("sum", { path: "/dev/zero" }) },
});
for (const { name, run } of cases) test(name, run);
