import { channel, task } from "tidegate";
import { checksum, ntfy } from "tidegate-example-extension";
import { z } from "zod";

export const phones = channel("phones", { kind: ntfy, urlEnv: "NTFY_URL", topic: "data" });

export const delivery = task("delivery", {
  params: z.object({ file: z.string().default("delivery.ts") }),
  nodes(node) {
    const sum = node.use(checksum)("sum", { path: ({ params }) => params.file });
    node.notify("tell", {
      after: { sum },
      channel: phones,
      title: ({ period }) => `The delivery for ${period.key} is in`,
      text: ({ input }) => `${input.sum.bytes} bytes, ${input.sum.hex.slice(0, 8)}`,
    });
    return { sum };
  },
});
