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
  Split,
  TriangleAlert,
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
  passed: [CircleCheck, "good"],
  warned: [TriangleAlert, "wait"],
  unjudged: [CircleDashed, "quiet"],
  "no run": [CircleDashed, "quiet"],
  late: [ClockAlert, "bad"],
  "at risk": [ClockAlert, "wait"],
  stale: [History, "wait"],
  "dry-run": [FlaskConical, "hold"],
  aside: [Split, "quiet"],
  finished: [CircleCheck, "good"],
  cancelled: [Ban, "quiet"],
  live: [CircleCheck, "good"],
  "not live": [CircleDashed, "quiet"],
  "not read": [CircleDashed, "quiet"],
  expired: [ClockAlert, "quiet"],
  revoked: [Ban, "quiet"],
  replaced: [History, "quiet"],
} satisfies Record<string, [LucideIcon, Tone]>;

export type State = keyof typeof LOOKS;

export function toneOf(state: State | null): Tone {
  return LOOKS[state ?? "no run"][1];
}

interface StatusProps {
  of: State | null;
  tone?: Tone | undefined;
}

/** For where the word is given some other way. */
export function StatusIcon({ of, tone = toneOf(of) }: StatusProps): ReactNode {
  const [Icon] = LOOKS[of ?? "no run"];
  return <Icon className="toned" data-tone={tone} />;
}

export function Status({ of, tone = toneOf(of) }: StatusProps): ReactNode {
  return (
    <span className="status" data-tone={tone}>
      <StatusIcon of={of} tone={tone} />
      {of ?? "no run"}
    </span>
  );
}

export function RunStatus({
  run,
}: {
  run: Pick<Run, "status" | "stale" | "dry" | "aside" | "replaced"> | null;
}): ReactNode {
  return (
    <span className="row tight">
      <Status of={run?.status ?? null} tone={run?.replaced ? "quiet" : undefined} />
      {run?.replaced && <Status of="replaced" />}
      {run?.stale && <Status of="stale" />}
      {run?.dry && <Status of="dry-run" />}
      {run?.aside && <Status of="aside" />}
    </span>
  );
}
