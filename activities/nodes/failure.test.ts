import { expect, test } from "vitest";
import { messageOf } from "./failure.ts";

test("a cause that is an object stays on the message's first line, which lists show", () => {
  const reason = "x".repeat(100);
  expect(messageOf(new Error("Refused", { cause: { status: 400, reason } }))).toBe(
    `Refused: { status: 400, reason: '${reason}' }`,
  );
});
