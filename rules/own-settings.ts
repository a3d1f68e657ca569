// Tidegate's own variables, as against a project's.

const OWN_CREDENTIAL =
  /^(DATABASE_URL|TEMPORAL_API_KEY|TEMPORAL_TLS_CLIENT_KEY_(DATA|PATH)|TIDEGATE_(\w+_)?(TOKEN|SECRET))$/i;
const OWN_SETTING = /^(DATABASE_URL$|TEMPORAL_|TIDEGATE_)/i;

/** Continues a variable's name. */
export const OWN_CREDENTIAL_FAULT = "is one of Tidegate's own credentials, which a project may not read.";
export const OWN_CREDENTIAL_FIX = "Give the project's value another name, such as WAREHOUSE_URL.";

/** Whoever holds one could change any project's records, or act as an admin. */
export function isOwnCredential(name: string): boolean {
  return OWN_CREDENTIAL.test(name);
}

/** Whether the variable says which servers Tidegate uses, or how. */
export function isOwnSetting(name: string): boolean {
  return OWN_SETTING.test(name);
}
