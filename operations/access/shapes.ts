// Tokens and grants as they are asked for and shown. This file imports nothing that a browser lacks.
import { z } from "zod";
import { givenName, givenReason, givenText, instant, MAX_ITEMS } from "../queries/shapes/common.ts";

export const right = z.enum(["read", "run", "operate", "send", "deploy", "admin"]);
export type Right = z.infer<typeof right>;

export const role = z.enum(["viewer", "runner", "operator", "deployer", "admin", "sender"]);
export type Role = z.infer<typeof role>;

const limit = z.array(givenName).min(1).max(MAX_ITEMS).optional();

export const tokenRequest = z.strictObject({
  name: z.string().regex(/^[\p{L}\p{M}\p{N}_.@-]{1,60}$/u, "must be at most 60 letters, digits, -, _, . or @"),
  role,
  owner: givenText.optional().describe("Whose tasks `mine` finds. By default the token's name."),
  projects: limit,
  folders: z.array(givenText).min(1).max(MAX_ITEMS).optional().describe("Under definitions/, with those below."),
  events: limit.describe("The only events it may send. A sender needs them."),
  expiresIn: z.string().max(40).optional().describe('A duration, such as "90d".'),
  reason: givenReason,
});
export type TokenRequest = z.infer<typeof tokenRequest>;

export const tokenTerms = z.object({
  name: z.string(),
  role,
  owner: z.string(),
  projects: z.array(z.string()).nullable().describe("Here and below, `null` is no limit."),
  folders: z.array(z.string()).nullable(),
  events: z.array(z.string()).nullable(),
  expiresAt: instant.nullable(),
});
export type TokenTerms = z.infer<typeof tokenTerms>;

/** A role, and where it holds: a token's terms, or one grant. */
export const permit = tokenTerms.pick({ role: true, projects: true, folders: true, events: true }).extend({
  plans: z.array(z.string()).nullable(),
  tasks: z.array(z.string()).nullable(),
});
export type Permit = z.infer<typeof permit>;

export const me = tokenTerms.partial({ role: true, projects: true, folders: true, events: true }).extend({
  kind: z.enum(["token", "person"]).describe("Only a token has `role`, `projects`, `folders` and `events`."),
  groups: z.array(z.string()),
  permits: z.array(permit).describe("Each role that it holds, and where. They add up."),
  rights: z.array(right).describe("Those that it has anywhere."),
});

export const token = tokenTerms.extend({ createdBy: z.string(), createdAt: instant, revokedAt: instant.nullable() });
export type TokenView = z.infer<typeof token>;

/** A person or a group, as the provider names it. */
export const holderName = z
  .string()
  .regex(/^(?!\s)[^\p{Cc}\p{Cs}]{1,255}(?<!\s)$/u, "must be 1 to 255 characters, with no space at either end");

export const grantRequest = z.strictObject({
  person: holderName.optional().describe("By default, their email address. Give this or `group`."),
  group: holderName.optional().describe("One of the provider's groups."),
  role: role.exclude(["sender"]),
  everywhere: z.boolean().optional().describe("In every project, also later ones. Give this or `project`."),
  project: givenName.optional(),
  folder: givenText.optional().describe("Under definitions/, with those below. At most one of these three."),
  plan: givenName.optional(),
  task: givenName.optional(),
  reason: givenReason,
});
export type GrantRequest = z.infer<typeof grantRequest>;

export const grant = z.object({
  id: z.string(),
  person: z.string().nullable(),
  group: z.string().nullable(),
  role: grantRequest.shape.role,
  project: z.string().nullable().describe("`null` is everywhere."),
  folder: z.string().nullable(),
  plan: z.string().nullable(),
  task: z.string().nullable(),
  createdBy: z.string(),
  createdAt: instant,
});
export type GrantView = z.infer<typeof grant>;
