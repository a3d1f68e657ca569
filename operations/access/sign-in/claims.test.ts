import { expect, test } from "vitest";
import { groupsIn, nameIn } from "./claims.ts";

test("an address counts only if that very address is verified", () => {
  const verified = { email: "Ann@Example.com", email_verified: true };
  expect(nameIn([{}, verified], "email")).toBe("ann@example.com");
  expect(nameIn([{ ...verified, email_verified: "true" }], "email")).toBe("ann@example.com");
  expect(() => nameIn([{ email: "bo@example.com" }, verified], "email")).toThrow("has not verified");
});

test("another claim is taken as it is, if it can be a name", () => {
  expect(nameIn([{ sub: "aB1" }], "sub")).toBe("aB1");
  for (const sub of [undefined, 7, "", "a\nb", "x".repeat(256)])
    expect(() => nameIn([{ sub }], "sub")).toThrow('no "sub"');
});

test("groups come as a list or as one string", () => {
  expect(groupsIn({ roles: ["a", 1, null, "b c"] }, "roles")).toEqual(["a", "b c"]);
  expect(groupsIn({ groups: "a,b" }, "groups")).toEqual(["a,b"]);
  expect(groupsIn({}, "groups")).toBeUndefined();
  expect(() => groupsIn({ groups: Array(5001).fill("a") }, "groups")).toThrow("over 5000");
});
