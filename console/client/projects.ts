import { createContext, use } from "react";
import type { ItemOf } from "../../api/contract.ts";

type Project = ItemOf<"GET /v1/projects">;

export const ProjectsContext = createContext<Project[] | undefined>(undefined);

export function useProjects(): Project[] {
  return use(ProjectsContext) ?? [];
}
