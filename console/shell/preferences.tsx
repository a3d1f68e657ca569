import type { ReactNode } from "react";
import { useMe } from "../client/me.ts";
import { useProjects } from "../client/projects.ts";
import { BROWSER_ZONE, zone } from "../design/time.tsx";
import { type Cell, storedCell } from "../state/cell.ts";
import { SignOut } from "./sign-out.tsx";

export const theme = storedCell("theme", "system");

function Preference({ label, of, choices }: { label: string; of: Cell<string>; choices: string[] }): ReactNode {
  const value = of.use();
  return (
    <label className="field">
      <small>{label}</small>
      <select value={value} onChange={({ target }) => of.set(target.value)}>
        {[...new Set([...choices, value])].map((choice) => (
          <option key={choice}>{choice}</option>
        ))}
      </select>
    </label>
  );
}

export function Preferences(): ReactNode {
  const { name, permits } = useMe();
  const role = [...new Set(permits.map((permit) => permit.role))].join(", ");
  const zones = [BROWSER_ZONE, "UTC", ...useProjects().map(({ timeZone }) => timeZone)];
  return (
    <div className="preferences">
      <Preference label="Times in" of={zone} choices={zones} />
      <Preference label="Theme" of={theme} choices={["system", "light", "dark"]} />
      <div className="account">
        <p>
          <strong>{name}</strong> {role !== name && <small>{role}</small>}
        </p>
        <SignOut />
      </div>
    </div>
  );
}
