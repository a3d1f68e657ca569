import {
  CalendarDays,
  Grid3x3,
  History,
  KeyRound,
  ListChecks,
  Network,
  Play,
  Radio,
  ScrollText,
  Sunrise,
  TriangleAlert,
  Unplug,
} from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { Link, Redirect, useLocation } from "wouter";
import { ActionDialogs } from "../actions/action-dialog.tsx";
import { useChanges } from "../client/changes.ts";
import { useMay, useMe } from "../client/me.ts";
import { Toast } from "../design/toast.tsx";
import { counted } from "../design/words.ts";
import { Brand } from "./brand.tsx";
import { FindTask } from "./find-task.tsx";
import { Pages } from "./pages.tsx";
import { Preferences } from "./preferences.tsx";

const PLACES = [
  ["Today", "/", Sunrise],
  ["Tasks", "/tasks", ListChecks],
  ["Runs", "/runs", Play],
  ["Plans", "/plans", Network],
  ["Events", "/events", Radio],
  ["Dimensions", "/dimensions", Grid3x3],
  ["Backfills", "/backfills", History],
  ["Schedules", "/schedules", CalendarDays],
  ["Audit log", "/audit", ScrollText],
  ["Grants", "/grants", KeyRound],
] as const;

export function Frame(): ReactNode {
  const [path] = useLocation();
  const isAdmin = useMay("admin");
  const mayRead = useMay("read");
  const places = PLACES.filter(([name]) =>
    mayRead ? isAdmin || name !== "Grants" : name === "Tasks" || name === "Runs",
  );
  const isConnected = useChanges();
  const main = useRef<HTMLElement>(null);
  const shown = useRef(path);
  // As a page load would, for those who use a keyboard or a screen reader.
  useEffect(() => {
    if (shown.current === path) return;
    shown.current = path;
    main.current?.focus();
    scrollTo(0, 0);
  }, [path]);
  return (
    <div className="frame">
      <button type="button" className="skip" onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <aside className="sidebar">
        <Brand />
        <FindTask />
        <nav aria-label="Main">
          {places.map(([name, href, Icon]) => (
            <Link key={href} href={href} aria-current={`/${path.split("/")[1]}` === href ? "page" : undefined}>
              <Icon /> {name}
            </Link>
          ))}
        </nav>
        <Preferences />
      </aside>
      <main ref={main} tabIndex={-1} className="stack">
        {!isConnected && (
          <div className="notice" data-tone="wait" role="alert">
            <Unplug />
            <div>
              <strong>The server does not answer.</strong> What you see may be out of date. Trying again…
            </div>
          </div>
        )}
        <Faults />
        {mayRead || path !== "/" ? <Pages key={path} /> : <Redirect to="/tasks" replace />}
      </main>
      <ActionDialogs />
      <Toast />
    </div>
  );
}

function Faults(): ReactNode {
  const { faults } = useMe();
  if (faults.length === 0) return null;
  return (
    <div className="notice faults" data-tone="bad" role="alert">
      <TriangleAlert />
      <div>
        <strong>The definitions have {counted(faults.length, "fault")}, so what you saved is not deployed.</strong>
        <ul>
          {faults.map(({ file, line, message }) => (
            <li key={`${file}:${line} ${message}`}>
              <code>
                {file}:{line}
              </code>{" "}
              {message}
            </li>
          ))}
        </ul>
      </div>
    </div>
  );
}
