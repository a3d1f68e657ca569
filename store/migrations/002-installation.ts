/** The kind of a database of schema 1, which did not record it. It is null until something has been deployed. */
export const KIND_BY_DEPLOYS = `(
  select case bool_and(actor = 'dev') when true then 'dev' when false then 'production' end from tidegate.deploys
)`;

export const installation = `
create table tidegate.installation (
  id uuid not null default gen_random_uuid(),
  kind text check (kind in ('dev', 'production')),
  zone_rules text,
  -- The Temporal namespace that its processes use.
  namespace jsonb
);
create unique index installation_one_row on tidegate.installation ((true));
insert into tidegate.installation (kind) values (${KIND_BY_DEPLOYS});

-- The secrets that a worker found in a value, which the API hides when it shows the value.
alter table tidegate.outputs add column secrets json;
alter table tidegate.loop_items add column secrets json;
alter table tidegate.occurrences add column secrets json;

alter table tidegate.nodes add column wait json, add column answer json, add column callback_hashes json;

alter table tidegate.task_overrides
  add column mode_before_pause text,
  add column paused_members json not null default '[]';

alter table tidegate.backfills
  add column force boolean not null default false,
  add column blocked int not null default 0,
  add column blocked_periods json not null default '[]';

create index runs_pool_age on tidegate.runs (project, pool, queued_at, task_id, period_start, period, number)
  where status = 'queued' and pool is not null;

-- One workflow judges all the partitions of a trigger.
alter table tidegate.wakes add column base_id int;
create index wakes_of_partitions on tidegate.wakes (base_id, at, period, ordinal, trigger_id) where base_id is not null;

-- A change of members makes a new catalog, as a deploy does, but is not listed among the deploys.
alter table tidegate.deploys add column members_only boolean not null default false;

alter table tidegate.notices add column priority int, add column incident text, add column gathers boolean;
-- The recipients that the channel's service last refused.
alter table tidegate.channel_turns add column refused json, add column refused_at timestamptz;

create table tidegate.incidents (
  task_id int not null,
  period text collate "C" not null,
  project text collate "C" not null,
  channel text collate "C" not null,
  key text collate "C" not null,
  told boolean not null,
  awaits_recovery boolean not null,
  opened_at timestamptz not null,
  primary key (task_id, period, project, channel)
);
create index incidents_key on tidegate.incidents (key, channel, project, task_id);

create table tidegate.duration_watches (
  run_id text collate "C" primary key,
  project text collate "C" not null,
  usual_ms bigint not null,
  check_at timestamptz not null
);
create index duration_watches_due on tidegate.duration_watches (project, check_at, run_id);

create table tidegate.checks (
  run_id text collate "C" not null,
  node text collate "C" not null,
  status text not null,
  value float8,
  summary text not null,
  rows json not null,
  primary key (run_id, node)
);

-- How each item of a loop stands, and which item wrote a line of the log.
create table tidegate.item_states (
  run_id text collate "C" not null,
  node text collate "C" not null,
  id text collate "C" not null,
  index int not null,
  label text,
  status text not null,
  attempts jsonb not null,
  primary key (run_id, node, id)
);
alter table tidegate.logs add column item text;

create table tidegate.grants (
  id text collate "C" primary key,
  person text collate "C",
  "group" text collate "C",
  role text not null,
  project text,
  folder text,
  plan text,
  task text,
  created_by text not null,
  created_at timestamptz not null,
  check ((person is null) <> ("group" is null))
);
create index grants_person on tidegate.grants (person);
create index grants_group on tidegate.grants ("group");

create table tidegate.sessions (
  hash text collate "C" primary key,
  name text not null,
  groups json not null,
  sealed text not null,
  check_at timestamptz not null,
  -- Until then, one request is asking the provider about the person.
  claimed_until timestamptz,
  expires_at timestamptz not null
);

-- Workers whose slots are all taken, with the run of the node in each slot.
create unlogged table tidegate.full_workers (
  id uuid primary key,
  project text not null,
  resource_group text,
  run_ids text[] not null,
  seen_at timestamptz not null default now()
);

-- Recent transactions that took many rounds of loading, for the metrics. A null lock is that of all projects.
create unlogged table tidegate.load_rounds (
  lock text,
  rounds int not null,
  at timestamptz not null default now()
);
`;
