import { config } from "tidegate";

export default config({ project: "platform", timeZone: "UTC" });
