export { read } from "./read.ts";
export { write } from "./write.ts";

export const canContinue = true;
