import { expect, test } from "vitest";
import { hasPortableDependency } from "./vendor.ts";

test.each([
  ["file:vendor/tidegate-0.1.0.tgz", true],
  ["git+https://example.com/tidegate.git#v1", true],
  ["file:../tidegate/tidegate-0.1.0.tgz", false],
  ["file:vendor/../../tidegate", false],
  ["git+file:///home/me/tidegate", false],
  ["/opt/tidegate", false],
  [undefined, false],
])("another machine can install %s: %s", (tidegate, portable) => {
  expect(hasPortableDependency(JSON.stringify({ dependencies: { tidegate } }))).toBe(portable);
});
