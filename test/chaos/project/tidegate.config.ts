import { config } from "tidegate";

export default config({ project: "chaos" });
