import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleEllipsis,
  CirclePause,
  CirclePlay,
  CircleX,
  ClockAlert,
  FlaskConical,
  History,
  Hourglass,
  type LucideIcon,
  SkipForward,
} from "lucide-react";
import type { ReactNode } from "react";
import type { Run } from "../client/types.ts";

export type Tone = "good" | "bad" | "busy" | "wait" | "hold" | "quiet";

const LOOKS = {
  waiting: [Hourglass, "wait"],
  paused: [CirclePause, "hold"],
  queued: [CircleEllipsis, "wait"],
  ready: [CircleEllipsis, "wait"],
  running: [CirclePlay, "busy"],
  succeeded: [CircleCheck, "good"],
  failed: [CircleX, "bad"],
  terminated: [Ban, "bad"],
  skipped: [SkipForward, "quiet"],
  "no run": [CircleDashed, "quiet"],
  late: [ClockAlert, "bad"],
  "at risk": [ClockAlert, "wait"],
  stale: [History, "wait"],
  "dry-run": [FlaskConical, "hold"],
  finished: [CircleCheck, "good"],
  cancelled: [Ban, "quiet"],
  live: [CircleCheck, "good"],
  "not live": [CircleDashed, "quiet"],
  expired: [ClockAlert, "quiet"],
  revoked: [Ban, "quiet"],
  replaced: [History, "quiet"],
} satisfies Record<string, [LucideIcon, Tone]>;

export type State = keyof typeof LOOKS;

export function toneOf(state: State | null): Tone {
  return LOOKS[state ?? "no run"][1];
}

/** For where the word is given some other way. */
export function StatusIcon({ of }: { of: State | null }): ReactNode {
  const [Icon, tone] = LOOKS[of ?? "no run"];
  return <Icon className="toned" data-tone={tone} />;
}

export function Status({ of }: { of: State | null }): ReactNode {
  return (
    <span className="status" data-tone={toneOf(of)}>
      <StatusIcon of={of} />
      {of ?? "no run"}
    </span>
  );
}

export function RunStatus({ run }: { run: Pick<Run, "status" | "stale" | "dry"> | null }): ReactNode {
  return (
    <span className="row tight">
      <Status of={run?.status ?? null} />
      {run?.stale && <Status of="stale" />}
      {run?.dry && <Status of="dry-run" />}
    </span>
  );
}
