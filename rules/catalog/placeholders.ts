// Placeholders for the tasks and events of a project that is not at hand, as in `check` and `simulate`.
import type { DeployedTask } from "../deploy/deployment.ts";
import type { EventSpec, TaskSpec } from "../manifest.ts";

export function placeholderTask(name: string, id: number): DeployedTask {
  const spec: TaskSpec = {
    name,
    description: "",
    file: "",
    folder: "",
    owner: null,
    tags: [],
    renamedFrom: null,
    mode: "normal",
    priority: "normal",
    overlap: "queue",
    afterPrevious: false,
    timeoutMs: null,
    deadline: null,
    logLevel: "info",
    resourceGroup: null,
    pool: null,
    params: null,
    notify: [],
    polls: null,
    nodes: [],
  };
  return { id, spec, version: "", code: [], eras: [], since: 0, updatedAt: 0, removed: false };
}

export function placeholderEvent(name: string, timeZone: string): EventSpec {
  return { name, description: "", cycle: "day", validForMs: null, timeZone, payload: null };
}
