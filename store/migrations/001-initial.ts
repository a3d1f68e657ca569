// Keys use the "C" collation so that PostgreSQL orders them as the ledger does. Users' JSON is `json`, not `jsonb`,
// which would reorder keys and refuse \u0000.
export const initial = `
create table tidegate.deploys (
  id int primary key,
  project text not null,
  at timestamptz not null,
  actor text not null,
  commit text
);

-- Never rewritten: the rows in force at any deploy give its manifest.
create table tidegate.declarations (
  project text not null,
  kind text not null,
  key text collate "C" not null,
  deployed_in int not null references tidegate.deploys,
  replaced_in int references tidegate.deploys,
  version text,
  body json not null,
  primary key (project, kind, key, deployed_in)
);
create index declarations_deployed on tidegate.declarations (deployed_in);
create index declarations_replaced on tidegate.declarations (replaced_in);

-- Which process's ledger last wrote under each lock. Unlogged, so that a crash or a failover outdates them all.
create unlogged table tidegate.writers (
  lock text primary key,
  writer text not null
);

create table tidegate.runs (
  task_id int not null,
  period text collate "C" not null,
  number int not null,
  id text generated always as (task_id::text || '_' || period || '_' || number::text) stored,
  seq bigint generated always as identity,
  project text not null,
  period_start timestamptz not null,
  period_end timestamptz not null,
  status text not null,
  stage text,
  cause text not null,
  reason text,
  generation int,
  trigger_id int,
  downstream text not null,
  release_id text collate "C",
  stale boolean not null,
  dry boolean not null,
  version text,
  priority int not null,
  pool text,
  scheduled_at timestamptz,
  created_at timestamptz not null,
  queued_at timestamptz,
  started_at timestamptz,
  ended_at timestamptz,
  limit_at timestamptz,
  workflow_id text,
  nodes_left int not null,
  details json not null,
  changed_at timestamptz not null default now(),
  -- Retention has removed its logs, dirty rows and loop items.
  trimmed boolean not null default false,
  primary key (task_id, period, number),
  -- Led by generation, so that the planner never prefers it to the primary key.
  constraint one_run_per_firing unique (generation, period, task_id) deferrable
);
create index runs_in_order on tidegate.runs (task_id, period_start, period, number);
create index runs_unfinished on tidegate.runs (stage, task_id, period_start, period, number) where stage is not null;
create index runs_pool_queue on tidegate.runs
  (project, pool, (stage = 'backfill'), priority, queued_at, task_id, period_start, period, number)
  where status = 'queued' and pool is not null;
create index runs_pool_slots on tidegate.runs (project, pool) where status = 'running' and pool is not null;
create index runs_limit on tidegate.runs (project, limit_at) where limit_at is not null;
create index runs_release on tidegate.runs (release_id) where release_id is not null;
create index runs_created on tidegate.runs (created_at, seq);
create index runs_failed on tidegate.runs (created_at, seq) where status in ('failed', 'terminated');
create index runs_stale on tidegate.runs (created_at, seq) where stale;
create index runs_changed on tidegate.runs (changed_at);
create index runs_untrimmed on tidegate.runs (project, ended_at) where ended_at is not null and not trimmed;

create table tidegate.nodes (
  run_id text collate "C" not null,
  name text collate "C" not null,
  status text not null,
  edges_taken int not null,
  edges_lost int not null,
  attempts json not null,
  lease int not null,
  losses int not null,
  ready_at timestamptz,
  attempt_at timestamptz,
  ended_at timestamptz,
  reason text,
  timed_out boolean not null,
  chose text,
  kept_from text,
  invoked text,
  primary key (run_id, name)
);

create table tidegate.outputs (
  run_id text collate "C" not null,
  node text collate "C" not null,
  output json not null,
  primary key (run_id, node)
);

create table tidegate.logs (
  run_id text collate "C" not null,
  seq bigint generated always as identity,
  node text not null,
  attempt int not null,
  at timestamptz not null,
  level text not null,
  message text not null,
  primary key (run_id, seq)
);

create table tidegate.statistics (
  run_id text collate "C" not null,
  node text collate "C" not null,
  statistics json not null,
  primary key (run_id, node)
);

create table tidegate.dirty_rows (
  run_id text collate "C" not null,
  seq bigint generated always as identity,
  node text not null,
  attempt int not null,
  line bigint not null,
  reason text not null,
  "row" json not null,
  primary key (run_id, seq)
);

create table tidegate.loop_items (
  run_id text collate "C" not null,
  node text collate "C" not null,
  index int not null,
  output json not null,
  primary key (run_id, node, index)
);

create table tidegate.occurrences (
  event text collate "C" not null,
  period text collate "C" not null,
  number int not null,
  period_start timestamptz not null,
  received_at timestamptz not null,
  revoked_at timestamptz,
  sent_by text not null,
  digest text not null,
  payload json,
  primary key (event, period, number)
);
create index occurrences_in_order on tidegate.occurrences (event, period_start, period, number);
create index occurrences_received on tidegate.occurrences (event, received_at, period_start, period, number);

create table tidegate.releases (
  release_id text collate "C" not null,
  input text collate "C" not null,
  primary key (release_id, input)
);
-- This operator class gives no order, so the planner never walks the index in place of the primary key.
create index releases_by_input on tidegate.releases (input text_pattern_ops);

create table tidegate.judgments (
  trigger_id int not null,
  period text collate "C" not null,
  period_start timestamptz not null,
  period_end timestamptz not null,
  state text not null,
  outcome text,
  tick_at timestamptz,
  reopened_at timestamptz,
  watch int,
  reason text,
  primary key (trigger_id, period)
);
create index judgments_in_order on tidegate.judgments (trigger_id, period_start, period);
create index judgments_open on tidegate.judgments (trigger_id, period_start, period) where state = 'open';

create table tidegate.wakes (
  trigger_id int not null,
  at timestamptz not null,
  period text collate "C" not null,
  ordinal int not null,
  primary key (trigger_id, at, period, ordinal)
);

create table tidegate.uses (
  trigger_id int primary key,
  inputs json not null
);

create table tidegate.cursors (
  project text not null,
  schedule text not null,
  next_at timestamptz,
  primary key (project, schedule)
);
create index cursors_due on tidegate.cursors (project, next_at);

-- What each Temporal Schedule was last set to; null while that is not known.
create table tidegate.temporal_schedules (
  project text not null,
  schedule text not null,
  digest text,
  primary key (project, schedule)
);

create table tidegate.task_overrides (
  task_id int primary key,
  mode text,
  priority text,
  owner text,
  resource_group text,
  held_periods json not null
);

create table tidegate.event_overrides (
  event text primary key,
  validity json,
  description text
);

create table tidegate.backfills (
  id text collate "C" primary key,
  project text not null,
  task_id int not null,
  status text not null,
  first_period text not null,
  last_period text not null,
  "order" text not null,
  concurrency int not null,
  downstream text not null,
  params json,
  downstream_tasks json,
  left_from timestamptz not null,
  left_to timestamptz not null,
  total int not null,
  under_way json not null,
  succeeded int not null,
  unsuccessful int not null,
  created_by text not null,
  created_at timestamptz not null,
  ended_at timestamptz
);
create index backfills_running on tidegate.backfills (task_id) where status = 'running';

create table tidegate.deadlines (
  task_id int primary key,
  project text not null,
  period text not null,
  deadline_at timestamptz not null,
  check_at timestamptz not null,
  warned boolean not null
);
create index deadlines_due on tidegate.deadlines (project, check_at, task_id);

create table tidegate.receipts (
  key text collate "C" primary key,
  digest text not null,
  answer json,
  created_at timestamptz not null
);
create index receipts_expiring on tidegate.receipts (created_at) where key not like 'poll %';

create table tidegate.horizons (
  subject text collate "C" primary key,
  through timestamptz not null,
  number int not null
);

create table tidegate.notices (
  id bigint generated always as identity primary key,
  project text not null,
  channel text not null,
  kind text not null,
  task_id int not null,
  period text not null,
  run_id text,
  title text not null,
  text text not null,
  created_at timestamptz not null,
  attempts int not null default 0,
  -- Null once it is sent or given up.
  next_at timestamptz default now(),
  sent_at timestamptz,
  error text
);
create index notices_pending on tidegate.notices (project, channel, next_at, id) where next_at is not null;
create index notices_settled on tidegate.notices (project, created_at) where next_at is null;

-- When each channel may next be sent to, by any worker.
create table tidegate.channel_turns (
  project text not null,
  channel text not null,
  next_at timestamptz not null,
  primary key (project, channel)
);

create table tidegate.audit (
  id bigint generated always as identity primary key,
  at timestamptz not null,
  project text not null,
  actor text not null,
  action text not null,
  task_id int,
  subject text,
  details json not null
);
create index audit_by_task on tidegate.audit (task_id, id);

create table tidegate.tokens (
  hash text primary key,
  name text collate "C" not null,
  role text not null,
  owner text not null,
  projects json,
  folders json,
  events json,
  expires_at timestamptz,
  created_by text not null,
  created_at timestamptz not null,
  revoked_at timestamptz
);
create unique index tokens_in_use on tidegate.tokens (name) where revoked_at is null;
`;
