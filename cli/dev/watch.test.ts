import { expect, onTestFinished, test, vi } from "vitest";
import { scratchFolder, writeFiles } from "../../definitions/load/scratch-folder.fixture.ts";
import { watchProject } from "./watch.ts";

test.each([{}, { ".env": "A=0" }])("reports a save of an included dot file, starting from %j", async (files) => {
  const project = scratchFolder(files);
  const save = vi.fn();
  const watcher = await watchProject(project, { save, error() {} });
  onTestFinished(watcher.close);
  watcher.include([".env"]);
  // The watcher does not say when it has taken a file on, so save until it reports.
  const saveAgain = (): number => {
    writeFiles(project, { ".env": `A=${performance.now()}` });
    return save.mock.calls.length;
  };
  await expect.poll(saveAgain, { interval: 500, timeout: 20_000 }).toBeGreaterThan(0);
});
