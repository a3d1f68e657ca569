import type { ChannelKind } from "../../extend/channel.ts";
import { NOT_A_NAME, nameSchema } from "../../rules/manifest/values.ts";
import type { CalendarSpec, Manifest } from "../../rules/manifest.ts";
import { compileCalendar } from "../calendar/calendar.ts";
import { CalendarHandle } from "../declare/calendar-handle.ts";
import { ConfigHandle, type ConfigOptions } from "../declare/config.ts";
import { Declaration } from "../declare/declaration.ts";
import type { DeclaredTask } from "../declare/declared.ts";
import { ChannelHandle, EventHandle, TaskHandle } from "../declare/handles.ts";
import { Input } from "../declare/input.ts";
import { DimensionHandle } from "../declare/partition.ts";
import { GroupHandle, PlanHandle } from "../declare/plan.ts";
import { ScheduleHandle } from "../declare/schedule.ts";
import type { SecretsSource } from "../declare/secrets.ts";
import { siteOf } from "../declare/site.ts";
import { OwnTask } from "../declare/task.ts";
import { emptyManifest } from "../manifest/empty.ts";
import { compareText, DefinitionFaults } from "../options/faults.ts";
import { compileChannel } from "./channel.ts";
import { checkCompiled } from "./check.ts";
import { Compilation, type Named, subjectOf } from "./compilation.ts";
import { compileConfig } from "./config.ts";
import { compileDimension } from "./dimension.ts";
import { compileEvent } from "./event.ts";
import { compilePlan } from "./plan.ts";
import { compileSchedule } from "./schedule.ts";
import { compileTask } from "./task.ts";
import type { Defaults } from "./task-defaults.ts";

export interface Compiled {
  manifest: Manifest;
  /** The code, by task name. */
  tasks: Map<string, DeclaredTask>;
  /** The kinds of its channels, by name. */
  channelKinds: Map<string, ChannelKind>;
  /** All that was compiled, with what was only referred to. */
  declarations: Declaration[];
  /** Every user file that was read, as absolute paths. */
  files: string[];
  secrets?: SecretsSource | undefined;
  /** For a project that was loaded from files: the names of its environments. */
  environments?: string[];
  /** For such a project: the variables that its own code read as it loaded. */
  variablesRead?: string[];
}

export interface CompileOptions {
  config?: ConfigHandle | ConfigOptions;
  /** The project's folder, from which files are named. By default the working directory. */
  root?: string;
  /** Reports no faults, for code that has passed once. A data file that it names may have been edited since. */
  unchecked?: boolean;
}

/**
 * Compiles declarations, arrays of them and whatever they refer to. Other values are ignored.
 * Throws `DefinitionFaults`.
 */
export function compile(
  declarations: unknown[],
  { config, root = process.cwd(), unchecked }: CompileOptions = {},
): Compiled {
  const compilation = new Compilation(root);
  const given = config && !(config instanceof ConfigHandle) ? new ConfigHandle("", config, siteOf(compile)) : config;
  collect([given, declarations], compilation);
  const configs = [...compilation.declarations].filter((declaration) => declaration instanceof ConfigHandle);
  const { pools, defaults, secrets } = compileConfig(configs, compilation);
  const { project, timeZone } = compilation;
  const manifest: Manifest = { ...emptyManifest(project), timeZone, pools };
  const { tasks, names } = compileAll(manifest, defaults, compilation);
  const { calendars, schedules, events, channels, plans, triggers, dimensions = [] } = manifest;
  for (const specs of [calendars, schedules, events, channels, manifest.tasks, plans, triggers, dimensions]) {
    specs.sort((a, b) => compareText(a.name, b.name));
  }
  if (!unchecked) {
    checkCompiled(manifest, (kind, name) => names.get(kind)?.get(name)?.site ?? configs[0]?.site, compilation);
    if (compilation.faults.length > 0) throw new DefinitionFaults(compilation.faults);
  }
  return {
    manifest,
    tasks,
    secrets,
    declarations: [...compilation.declarations],
    channelKinds: compilation.channelKinds,
    files: [...compilation.files].sort(compareText),
  };
}

function collect(values: unknown[], compilation: Compilation): void {
  const lists = new Set([values]);
  for (const list of lists) {
    for (const value of list) {
      const declaration = value instanceof Input ? value.source : value;
      if (Array.isArray(value)) lists.add(value);
      else if (declaration instanceof GroupHandle) compilation.include(declaration.plan);
      else if (declaration instanceof Declaration) compilation.include(declaration);
    }
  }
}

function compileAll(
  manifest: Manifest,
  defaults: Defaults,
  compilation: Compilation,
): { tasks: Map<string, DeclaredTask>; names: Map<string, Map<string, Named>> } {
  const tasks = new Map<string, DeclaredTask>();
  const names = new Map<string, Map<string, Named>>();
  const calendars = new Map<CalendarHandle, CalendarSpec>();
  const calendar = (handle: CalendarHandle): CalendarSpec => {
    compilation.include(handle);
    const report = compilation.reporter(handle.site, subjectOf(handle));
    const spec = calendars.get(handle) ?? compileCalendar(handle, compilation.files, report);
    calendars.set(handle, spec);
    return spec;
  };

  for (const handle of compilation.declarations) {
    if (handle instanceof ConfigHandle) continue;
    const report = compilation.reporter(handle.site, subjectOf(handle));
    if ((handle instanceof TaskHandle || handle instanceof EventHandle) && handle.project !== null) {
      const bad = [handle.project, handle.name].filter((name) => !nameSchema.safeParse(name).success);
      for (const name of bad) report(`"${name}" ${NOT_A_NAME}`);
      continue;
    }
    const taken = names.get(handle.kind) ?? new Map<string, Named>();
    names.set(handle.kind, taken);
    // A second use of a name is still checked, but kept out of the manifest.
    const into = compilation.claimName(handle, taken, report) ? manifest : emptyManifest(manifest.project);

    if (handle instanceof OwnTask) {
      const { task, trigger } = compileTask(handle, defaults, compilation, report);
      tasks.set(handle.name, task);
      into.tasks.push(task.spec);
      if (trigger) into.triggers.push(trigger);
    } else if (handle instanceof PlanHandle) {
      const { spec, triggers } = compilePlan(handle, compilation, report);
      into.plans.push(spec);
      for (const trigger of triggers) into.triggers.push(trigger);
    } else if (handle instanceof ScheduleHandle) {
      into.schedules.push(compileSchedule(handle, { timeZone: manifest.timeZone, calendar }, report));
    } else if (handle instanceof EventHandle) {
      into.events.push(compileEvent(handle, compilation, report));
    } else if (handle instanceof DimensionHandle) {
      into.dimensions = [...(into.dimensions ?? []), compileDimension(handle, compilation, report)];
    } else if (handle instanceof CalendarHandle) {
      into.calendars.push(calendar(handle));
    } else if (handle instanceof ChannelHandle) {
      into.channels.push(compileChannel(handle, compilation.channelKinds, report));
    }
  }
  return { tasks, names };
}
