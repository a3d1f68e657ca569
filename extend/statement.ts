/** A placeholder goes between each two `parts`. */
export interface Statement {
  parts: string[];
  values: unknown[];
}
