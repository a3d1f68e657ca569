import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { Refusal } from "../../rules/refusal.ts";

/** Finds out, before any server is started, that the API can have its port. Port 0 stands for any free one. */
export async function availablePort(port: number, host: string): Promise<number> {
  const trial = createServer();
  await once(trial.listen(port, host), "listening").catch((error: NodeJS.ErrnoException) => {
    const cause = error.code === "EADDRINUSE" ? "is already in use" : `cannot be used (${error.code})`;
    throw new Refusal("conflict", `Port ${port} ${cause}.`, { fix: "Choose another with --port." });
  });
  const given = (trial.address() as AddressInfo).port;
  await once(trial.close(), "close");
  return given;
}
