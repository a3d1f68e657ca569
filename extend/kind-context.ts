import type { Declaration } from "../definitions/declare/declaration.ts";

/** What a kind may ask while one of its nodes is checked and compiled. */
export interface KindContext {
  /** The names of the dimensions in its task's `per`. */
  dimensions: readonly string[];
  /** The text of a function, as the user wrote it. */
  sourceOf(code: (...parameters: never[]) => unknown): string;
  /** The text of a file named relative to the declaring file, which `dev` then watches. If missing: a fault, and "". */
  readFile(path: string): string;
  /** Has a declaration that the node uses, such as a channel, compiled too. Gives its name. */
  include(declaration: Declaration): string;
  /** Reports a fault at the node's line. The task and the node are named for you. */
  fault(message: string): void;
}
