// Keeps what a limited token may not see out of the answers to its deploys. A deploy that is allowed leaves others' tasks
// in its project as they are, so the token has sent those itself. The rest of the catalog is not its to learn.
import type { Manifest } from "../../rules/manifest.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Scope } from "../access/scope.ts";
import { withoutNames } from "../queries/views.ts";
import type { Deployed } from "./deploy.ts";

export function redactRefusal(scope: Scope, manifest: Manifest, error: unknown): unknown {
  if (!(error instanceof Refusal)) return error;
  const message = withoutNames(error.message, hiddenNames(scope, manifest));
  if (message === error.message) return error;
  const fix = `${error.fix ?? ""} \`tidegate deploy --dry-run\` with a token that is not limited names what is hidden.`;
  return new Refusal(error.kind, message, { fix: fix.trim() });
}

export function redactDeployed(scope: Scope, manifest: Manifest, deployed: Deployed): Deployed {
  const { catalog, caller } = scope;
  const specs = new Map(manifest.tasks.map((spec) => [spec.name, spec]));
  const unsettled = deployed.unsettled.filter(({ task }) => {
    const [first = "", second] = task.split("/");
    const spec = second === undefined ? specs.get(first) : catalog.projects.get(first)?.tasks.get(second)?.spec;
    return spec !== undefined && caller.may({ project: second === undefined ? manifest.project : first, spec });
  });
  if (!deployed.diff) return { ...deployed, unsettled };
  const hidden = hiddenNames(scope, manifest);
  const changes = deployed.diff.changes.map((change) => {
    if (change.kind !== "trigger") return change;
    const fields = change.fields.map((field) =>
      Array.isArray(field.before)
        ? { ...field, before: field.before.map((each) => withoutNames(each, hidden)) }
        : field,
    );
    return { ...change, fields };
  });
  return { ...deployed, unsettled, diff: { ...deployed.diff, changes } };
}

/** Bare and as `PROJECT/NAME`, leaving out those that the manifest declares. */
function hiddenNames({ catalog, caller }: Scope, manifest: Manifest): Set<string> {
  const hidden = new Set<string>();
  for (const project of catalog.projects.values()) {
    if (!caller.mayEnter(project.name)) hidden.add(project.name);
    const unseen = [
      ...[...project.tasks.values()].filter((task) => !caller.may(task)),
      ...[...project.triggers.values()].filter(({ tasks }) => !tasks.some(caller.may)),
      ...[...project.events.values()].filter((event) => !caller.seesEvent(event)),
    ];
    for (const { name } of unseen) hidden.add(name).add(`${project.name}/${name}`);
  }
  for (const { name } of [...manifest.tasks, ...manifest.triggers, ...manifest.events]) {
    hidden.delete(name);
    hidden.delete(`${manifest.project}/${name}`);
  }
  return hidden;
}
