// Which of the variables that a project names this process would fail to read.
import type { Compiled } from "../../definitions/compile/compile.ts";
import { compareText } from "../../definitions/options/faults.ts";
import { notingVariables, variablesCarriedIn } from "../../definitions/options/variables.ts";
import { findSecret, providerFailure, refreshSecrets } from "./secrets.ts";

/** As in `secret("SHOP_KEY")`, or a connection that only `db()` uses. */
const NAMED_IN_CODE = /(?:\bsecret\(|\burlFrom:)\s*(["'`])([a-z_]\w*)\1\s*[,)}\n]/gi;
const USERS_SHOWN = 3;

export interface Need {
  name: string;
  /** In words, as `task "orders"`. */
  user: string;
  /** Whose workers need it. */
  resourceGroup: string | null;
  /** It was found in the text of a function, which may never ask for it. */
  isInCode: boolean;
}

export interface MissingVariables {
  needs: Need[];
  /** Why the secrets provider gave no answer. What is missing is then unknown. */
  providerFailure?: string | undefined;
}

/** Call `useSecrets` first. */
export async function findMissingVariables(compiled: Compiled): Promise<MissingVariables> {
  await refreshSecrets(true);
  const failure = providerFailure();
  if (failure) return { needs: [], providerFailure: failure };
  return { needs: needsOf(compiled).filter(({ name }) => findSecret(name) === undefined) };
}

/** One sentence for each variable that a worker of these resource groups lacks. By default, of any group. */
export function missingInWords(
  { needs, providerFailure: failure }: MissingVariables,
  groups?: (string | null)[],
): { detail: string; fix: string; needs: Need[] }[] {
  if (failure) return [{ detail: failure, fix: "Until it answers, whatever reads a secret fails.", needs: [] }];
  const byName = new Map<string, Need[]>();
  for (const need of needs) {
    if (groups && !groups.includes(need.resourceGroup)) continue;
    if (!byName.has(need.name)) byName.set(need.name, []);
    byName.get(need.name)?.push(need);
  }
  return [...byName]
    .sort(([a], [b]) => compareText(a, b))
    .map(([name, own]) => {
      const users = [...new Set(own.map(({ user }) => user))];
      const more = users.length > USERS_SHOWN ? ` and ${users.length - USERS_SHOWN} more` : "";
      const detail = `${name} is not set. It is named by ${users.slice(0, USERS_SHOWN).join(", ")}${more}.`;
      return { detail, fix: "Set it where the workers run, or in the project's secrets provider.", needs: own };
    });
}

function needsOf({ manifest, tasks, channelKinds }: Compiled): Need[] {
  const needs: Need[] = [];
  const add = (names: string[], user: string, resourceGroup: string | null, isInCode: boolean): void => {
    for (const name of names) needs.push({ name, user, resourceGroup, isInCode });
  };
  for (const task of tasks.values()) {
    for (const { spec, options, variables } of task.nodes.values()) {
      if (spec.disabled) continue;
      const group = spec.resourceGroup ?? task.spec.resourceGroup;
      const user = `task "${task.spec.name}"${group ? ` (resource group "${group}")` : ""}`;
      add([...variables, ...variablesCarriedIn(options)], user, group, false);
      add(namedIn(spec.source), user, group, true);
    }
  }
  for (const { name, kind, settings } of manifest.channels) {
    const [, names] = notingVariables(() => channelKinds.get(kind)?.options.safeParse(settings));
    add(names, `channel "${name}"`, null, false);
  }
  const known = new Set(needs.map(({ name }) => name));
  for (const { name, source } of manifest.code ?? []) {
    const others = namedIn(source ?? "").filter((variable) => !known.has(variable));
    add(others, name, null, true);
  }
  return needs;
}

function namedIn(source: string): string[] {
  return [...source.matchAll(NAMED_IN_CODE)].map((match) => match[2] as string);
}
