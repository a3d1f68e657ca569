import type { z } from "zod";
import { type Caller, rightsOf } from "./caller.ts";
import type { me } from "./shapes.ts";

export function describeCaller({ principal }: Caller): z.infer<typeof me> {
  const described = { ...principal, groups: [...principal.groups], rights: rightsOf(principal) };
  const [only] = principal.permits;
  if (principal.kind === "person" || !only) return described;
  return { ...described, role: only.role, projects: only.projects, folders: only.folders, events: only.events };
}
