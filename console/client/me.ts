import { createContext, use } from "react";
import type { Me } from "./types.ts";

export const MeContext = createContext<Me | null>(null);

export function useMe(): Me {
  return use(MeContext) as Me;
}

export function useMay(right: Me["rights"][number]): boolean {
  return useMe().rights.includes(right);
}
