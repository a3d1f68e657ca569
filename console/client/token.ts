import { storedCell } from "../state/cell.ts";

export const token = storedCell<string | null>("token", null);

/** Signs in from the link that `dev` prints. A fragment reaches no server, and this keeps it out of the history. */
export function takeTokenFromAddress(): void {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!given) return;
  history.replaceState(null, "", location.pathname + location.search);
  token.set(given);
}
