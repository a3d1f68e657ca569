export { checksum } from "./checksum/declare.ts";
export { ntfy } from "./ntfy/declare.ts";
export { sqlite } from "./sqlite/declare.ts";
