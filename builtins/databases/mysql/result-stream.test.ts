import { EventEmitter } from "node:events";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { resultStream } from "./result-stream.ts";

test.each([
  ["x".repeat(2_000_000), 1],
  ["x", 256],
])("a slow reader is never far behind the server: %#", async (text, most) => {
  const command = new EventEmitter();
  let [sent, taken, furthest, isPaused] = [0, 0, 0, false];
  const connection = {
    pause() {
      isPaused = true;
    },
    resume() {
      isPaused = false;
      while (!isPaused && sent < 600) command.emit("result", [sent++, text]);
      if (!isPaused && sent++ === 600) command.emit("end");
    },
  };
  for await (const [number] of resultStream(command, connection)) {
    expect(number).toBe(taken++);
    await setImmediate();
    furthest = Math.max(furthest, sent - taken);
  }
  expect(taken).toBe(600);
  expect(furthest).toBeLessThanOrEqual(most);
});
