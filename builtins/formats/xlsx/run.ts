export { read } from "./read.ts";
export { checkReplace, write } from "./write.ts";
