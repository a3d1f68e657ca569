import { hexOf, type Statement } from "../../../extend.ts";

/** The list is one array, so it may be of any length. The server reads its members as the type it is compared with. */
export function inList(members: unknown[], isNegated: boolean): Statement {
  // Read as dates, instants would be cut to their day in UTC.
  const cast = members.some((member) => member instanceof Date) ? "::timestamptz[]" : "";
  return { parts: [isNegated ? " <> all (" : " = any (", `${cast})`], values: [`{${members.map(memberText)}}`] };
}

function memberText(member: unknown): string {
  if (member === null) return "NULL";
  if (member instanceof Date) return member.toISOString();
  const text = member instanceof Uint8Array ? hexOf(member) : String(member);
  return `"${text.replace(/["\\]/g, "\\$&")}"`;
}
