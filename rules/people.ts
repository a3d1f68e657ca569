// How people and their groups are named, wherever a declaration or a grant names them.

const GROUP_PREFIX = "group:";

/** Who is asking: a token, or a person who has signed in. */
export interface Identity {
  kind: "token" | "person";
  /** What the audit log records. */
  name: string;
  /** Whose tasks `mine` finds. A person's is their name. */
  owner: string;
  /** The provider's groups. A token has none. */
  groups: readonly string[];
}

/** An email address is the same in any case. Only ASCII is folded, since "K" (kelvin) would become "k". */
export function personName(text: string): string {
  return text.includes("@") ? text.replace(/[A-Z]/g, (letter) => letter.toLowerCase()) : text;
}

/** Whether `ann@example.com`, a token's name or `group:finance` means them. */
export function isNamedBy(entry: string, { name, owner, groups }: Identity): boolean {
  if (entry.startsWith(GROUP_PREFIX)) return groups.includes(entry.slice(GROUP_PREFIX.length));
  return [name, owner].map(personName).includes(personName(entry));
}

/** Whether `mine` finds a task with this owner. It gives no right, so a group's bare name will do too. */
export function isOwnedBy(owner: string | null, who: Identity): boolean {
  if (owner === null) return false;
  return owner === who.owner || who.groups.includes(owner) || isNamedBy(owner, { ...who, name: who.owner });
}

/** For the start of a sentence. */
export function titleOf({ kind, name }: Identity): string {
  return kind === "token" ? `Token "${name}"` : name;
}
