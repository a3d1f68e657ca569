import { config } from "tidegate";

export default config({ project: "warehouse", timeZone: "UTC", defaults: { timeout: "10m" } });
