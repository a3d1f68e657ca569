// Tokens as they are asked for and shown. This file imports nothing that a browser lacks.
import { z } from "zod";
import { givenName, givenText, instant, MAX_ITEMS } from "../queries/shapes/common.ts";

export const right = z.enum(["read", "operate", "send", "deploy", "admin"]);
export type Right = z.infer<typeof right>;

export const role = z.enum(["viewer", "operator", "deployer", "admin", "sender"]);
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
});
export type TokenRequest = z.infer<typeof tokenRequest>;

export const grant = z.object({
  name: z.string(),
  role,
  owner: z.string(),
  projects: z.array(z.string()).nullable().describe("Here and below, `null` is no limit."),
  folders: z.array(z.string()).nullable(),
  events: z.array(z.string()).nullable(),
  expiresAt: instant.nullable(),
});
export type Grant = z.infer<typeof grant>;

export const token = grant.extend({ createdBy: z.string(), createdAt: instant, revokedAt: instant.nullable() });
export type TokenView = z.infer<typeof token>;
