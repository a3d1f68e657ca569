import which from "which";
import { fillCache } from "../../cli/dev/program-cache.ts";
import { findTemporalBinary, temporalBinary } from "../../cli/dev/temporal-binary.ts";
import { fromCondaForge } from "./conda.ts";

/** Puts the Temporal CLI where `tidegate dev` looks for it: conda-forge's build if possible, else the SDK's download. */
export async function installTemporal(): Promise<void> {
  if (findTemporalBinary()) return;
  console.error("Installing the Temporal CLI");
  if (which.sync("micromamba", { nothrow: true })) {
    const install = fromCondaForge("temporalio-cli", "temporal");
    await fillCache("temporal", install).catch((error: Error) => console.error(error.message));
  }
  await temporalBinary();
}
