SELECT pg_catalog.set_config('search_path', '', false);
CREATE SCHEMA tidegate;
CREATE TABLE tidegate.audit (
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    project text NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    task_id integer,
    subject text,
    details json NOT NULL
);
ALTER TABLE tidegate.audit ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME tidegate.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE tidegate.backfills (
    id text NOT NULL COLLATE pg_catalog."C",
    project text NOT NULL,
    task_id integer NOT NULL,
    status text NOT NULL,
    first_period text NOT NULL,
    last_period text NOT NULL,
    "order" text NOT NULL,
    concurrency integer NOT NULL,
    downstream text NOT NULL,
    params json,
    downstream_tasks json,
    left_from timestamp with time zone NOT NULL,
    left_to timestamp with time zone NOT NULL,
    total integer NOT NULL,
    under_way json NOT NULL,
    succeeded integer NOT NULL,
    unsuccessful integer NOT NULL,
    created_by text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone,
    force boolean DEFAULT false NOT NULL,
    blocked integer DEFAULT 0 NOT NULL,
    blocked_periods json DEFAULT '[]'::json NOT NULL
);
CREATE TABLE tidegate.channel_turns (
    project text NOT NULL,
    channel text NOT NULL,
    next_at timestamp with time zone NOT NULL,
    refused json,
    refused_at timestamp with time zone
);
CREATE TABLE tidegate.checks (
    run_id text NOT NULL COLLATE pg_catalog."C",
    node text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL,
    value double precision,
    summary text NOT NULL,
    rows json NOT NULL
);
CREATE TABLE tidegate.cursors (
    project text NOT NULL,
    schedule text NOT NULL,
    next_at timestamp with time zone
);
CREATE TABLE tidegate.deadlines (
    task_id integer NOT NULL,
    project text NOT NULL,
    period text NOT NULL,
    deadline_at timestamp with time zone NOT NULL,
    check_at timestamp with time zone NOT NULL,
    warned boolean NOT NULL
);
CREATE TABLE tidegate.declarations (
    project text NOT NULL,
    kind text NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    deployed_in integer NOT NULL,
    replaced_in integer,
    version text,
    body json NOT NULL
);
CREATE TABLE tidegate.deploys (
    id integer NOT NULL,
    project text NOT NULL,
    at timestamp with time zone NOT NULL,
    actor text NOT NULL,
    commit text,
    members_only boolean DEFAULT false NOT NULL
);
CREATE TABLE tidegate.dirty_rows (
    run_id text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    node text NOT NULL,
    attempt integer NOT NULL,
    line bigint NOT NULL,
    reason text NOT NULL,
    "row" json NOT NULL
);
ALTER TABLE tidegate.dirty_rows ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME tidegate.dirty_rows_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE tidegate.duration_watches (
    run_id text NOT NULL COLLATE pg_catalog."C",
    project text NOT NULL COLLATE pg_catalog."C",
    usual_ms bigint NOT NULL,
    check_at timestamp with time zone NOT NULL
);
CREATE TABLE tidegate.event_overrides (
    event text NOT NULL,
    validity json,
    description text
);
CREATE UNLOGGED TABLE tidegate.full_workers (
    id uuid NOT NULL,
    project text NOT NULL,
    resource_group text,
    run_ids text[] NOT NULL,
    seen_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE tidegate.grants (
    id text NOT NULL COLLATE pg_catalog."C",
    person text COLLATE pg_catalog."C",
    "group" text COLLATE pg_catalog."C",
    role text NOT NULL,
    project text,
    folder text,
    plan text,
    task text,
    created_by text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    CONSTRAINT grants_check CHECK (((person IS NULL) <> ("group" IS NULL)))
);
CREATE TABLE tidegate.horizons (
    subject text NOT NULL COLLATE pg_catalog."C",
    through timestamp with time zone NOT NULL,
    number integer NOT NULL
);
CREATE TABLE tidegate.incidents (
    task_id integer NOT NULL,
    period text NOT NULL COLLATE pg_catalog."C",
    project text NOT NULL COLLATE pg_catalog."C",
    channel text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    told boolean NOT NULL,
    awaits_recovery boolean NOT NULL,
    opened_at timestamp with time zone NOT NULL
);
CREATE TABLE tidegate.installation (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    kind text,
    zone_rules text,
    namespace jsonb,
    CONSTRAINT installation_kind_check CHECK ((kind = ANY (ARRAY['dev'::text, 'production'::text])))
);
CREATE TABLE tidegate.item_states (
    run_id text NOT NULL COLLATE pg_catalog."C",
    node text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    index integer NOT NULL,
    label text,
    status text NOT NULL,
    attempts jsonb NOT NULL
);
CREATE TABLE tidegate.judgments (
    trigger_id integer NOT NULL,
    period text NOT NULL COLLATE pg_catalog."C",
    period_start timestamp with time zone NOT NULL,
    period_end timestamp with time zone NOT NULL,
    state text NOT NULL,
    outcome text,
    tick_at timestamp with time zone,
    reopened_at timestamp with time zone,
    watch integer,
    reason text
);
CREATE UNLOGGED TABLE tidegate.load_rounds (
    lock text,
    rounds integer NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE tidegate.logs (
    run_id text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    node text NOT NULL,
    attempt integer NOT NULL,
    at timestamp with time zone NOT NULL,
    level text NOT NULL,
    message text NOT NULL,
    item text
);
ALTER TABLE tidegate.logs ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME tidegate.logs_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE tidegate.loop_items (
    run_id text NOT NULL COLLATE pg_catalog."C",
    node text NOT NULL COLLATE pg_catalog."C",
    index integer NOT NULL,
    output json NOT NULL,
    secrets json
);
CREATE TABLE tidegate.migrations (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE tidegate.nodes (
    run_id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL,
    edges_taken integer NOT NULL,
    edges_lost integer NOT NULL,
    attempts json NOT NULL,
    lease integer NOT NULL,
    losses integer NOT NULL,
    ready_at timestamp with time zone,
    attempt_at timestamp with time zone,
    ended_at timestamp with time zone,
    reason text,
    timed_out boolean NOT NULL,
    chose text,
    kept_from text,
    invoked text,
    wait json,
    answer json,
    callback_hashes json
);
CREATE TABLE tidegate.notices (
    id bigint NOT NULL,
    project text NOT NULL,
    channel text NOT NULL,
    kind text NOT NULL,
    task_id integer NOT NULL,
    period text NOT NULL,
    run_id text,
    title text NOT NULL,
    text text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    next_at timestamp with time zone DEFAULT now(),
    sent_at timestamp with time zone,
    error text,
    priority integer,
    incident text,
    gathers boolean
);
ALTER TABLE tidegate.notices ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME tidegate.notices_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE tidegate.occurrences (
    event text NOT NULL COLLATE pg_catalog."C",
    period text NOT NULL COLLATE pg_catalog."C",
    number integer NOT NULL,
    period_start timestamp with time zone NOT NULL,
    received_at timestamp with time zone NOT NULL,
    revoked_at timestamp with time zone,
    sent_by text NOT NULL,
    digest text NOT NULL,
    payload json,
    secrets json
);
CREATE TABLE tidegate.outputs (
    run_id text NOT NULL COLLATE pg_catalog."C",
    node text NOT NULL COLLATE pg_catalog."C",
    output json NOT NULL,
    secrets json
);
CREATE TABLE tidegate.receipts (
    key text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL,
    answer json,
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE tidegate.releases (
    release_id text NOT NULL COLLATE pg_catalog."C",
    input text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE tidegate.runs (
    task_id integer NOT NULL,
    period text NOT NULL COLLATE pg_catalog."C",
    number integer NOT NULL,
    id text GENERATED ALWAYS AS ((((((task_id)::text || '_'::text) || period) || '_'::text) || (number)::text)) STORED,
    seq bigint NOT NULL,
    project text NOT NULL,
    period_start timestamp with time zone NOT NULL,
    period_end timestamp with time zone NOT NULL,
    status text NOT NULL,
    stage text,
    cause text NOT NULL,
    reason text,
    generation integer,
    trigger_id integer,
    downstream text NOT NULL,
    release_id text COLLATE pg_catalog."C",
    stale boolean NOT NULL,
    dry boolean NOT NULL,
    version text,
    priority integer NOT NULL,
    pool text,
    scheduled_at timestamp with time zone,
    created_at timestamp with time zone NOT NULL,
    queued_at timestamp with time zone,
    started_at timestamp with time zone,
    ended_at timestamp with time zone,
    limit_at timestamp with time zone,
    workflow_id text,
    nodes_left integer NOT NULL,
    details json NOT NULL,
    changed_at timestamp with time zone DEFAULT now() NOT NULL,
    trimmed boolean DEFAULT false NOT NULL
);
ALTER TABLE tidegate.runs ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME tidegate.runs_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE tidegate.sessions (
    hash text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    groups json NOT NULL,
    sealed text NOT NULL,
    check_at timestamp with time zone NOT NULL,
    claimed_until timestamp with time zone,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE tidegate.statistics (
    run_id text NOT NULL COLLATE pg_catalog."C",
    node text NOT NULL COLLATE pg_catalog."C",
    statistics json NOT NULL
);
CREATE TABLE tidegate.task_overrides (
    task_id integer NOT NULL,
    mode text,
    priority text,
    owner text,
    resource_group text,
    held_periods json NOT NULL,
    mode_before_pause text,
    paused_members json DEFAULT '[]'::json NOT NULL
);
CREATE TABLE tidegate.temporal_schedules (
    project text NOT NULL,
    schedule text NOT NULL,
    digest text
);
CREATE TABLE tidegate.tokens (
    hash text NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL,
    owner text NOT NULL,
    projects json,
    folders json,
    events json,
    expires_at timestamp with time zone,
    created_by text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    revoked_at timestamp with time zone
);
CREATE TABLE tidegate.uses (
    trigger_id integer NOT NULL,
    inputs json NOT NULL
);
CREATE TABLE tidegate.wakes (
    trigger_id integer NOT NULL,
    at timestamp with time zone NOT NULL,
    period text NOT NULL COLLATE pg_catalog."C",
    ordinal integer NOT NULL,
    base_id integer
);
CREATE UNLOGGED TABLE tidegate.writers (
    lock text NOT NULL,
    writer text NOT NULL
);
INSERT INTO tidegate.audit OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-05 19:30:13.221+00', 'stored-project', 'test', 'deploy', NULL, NULL, '{"total":5,"added":5,"changed":0,"removed":0}');
INSERT INTO tidegate.cursors VALUES ('stored-project', 'far-off', NULL);
INSERT INTO tidegate.declarations VALUES ('stored-project', 'project', 'stored-project', 1, NULL, NULL, '{"timeZone":"UTC","pools":{},"firing":true,"lastId":10}');
INSERT INTO tidegate.declarations VALUES ('stored-project', 'schedule', 'far-off', 1, NULL, NULL, '{"name":"far-off","description":"","recurrence":{"every":"once","date":"2099-01-01","second":0},"timeZone":"UTC","for":"current","calendar":null,"roll":"skip","effective":{"from":null,"through":null},"catchUp":"all"}');
INSERT INTO tidegate.declarations VALUES ('stored-project', 'event', 'landed', 1, NULL, NULL, '{"name":"landed","description":"","cycle":"day","validForMs":null,"timeZone":"UTC","payload":null}');
INSERT INTO tidegate.declarations VALUES ('stored-project', 'task', '1', 1, NULL, 'f0b7689f6603bece2135', '{"id":1,"spec":{"name":"alarm","file":"test/schemas/project.ts","folder":"","description":"","renamedFrom":null,"afterPrevious":false,"owner":null,"tags":[],"mode":"normal","priority":"normal","overlap":"queue","timeoutMs":null,"deadline":null,"logLevel":"info","resourceGroup":null,"pool":null,"params":null,"notify":[],"polls":null,"nodes":[{"name":"run","kind":"function","source":"()=>{}","after":[],"join":"all","retry":{"attempts":1,"delayMs":10000,"backoff":2,"maxDelayMs":3600000},"timeoutMs":null,"optional":false,"idempotent":true,"quick":false,"disabled":false,"resourceGroup":null,"invokes":null}]},"version":"f0b7689f6603bece2135","code":["45a81354f06d66792f74"],"eras":[],"since":1799177413221,"updatedAt":1799177413221,"removed":false}');
INSERT INTO tidegate.declarations VALUES ('stored-project', 'task', '2', 1, NULL, 'd7009b9e4b16d717db36', '{"id":2,"spec":{"name":"far-off","file":"test/schemas/project.ts","folder":"","description":"","renamedFrom":null,"afterPrevious":false,"owner":null,"tags":[],"mode":"normal","priority":"normal","overlap":"queue","timeoutMs":null,"deadline":null,"logLevel":"info","resourceGroup":null,"pool":null,"params":null,"notify":[],"polls":null,"nodes":[{"name":"run","kind":"function","source":"()=>{}","after":[],"join":"all","retry":{"attempts":1,"delayMs":10000,"backoff":2,"maxDelayMs":3600000},"timeoutMs":null,"optional":false,"idempotent":true,"quick":false,"disabled":false,"resourceGroup":null,"invokes":null}]},"version":"d7009b9e4b16d717db36","code":["45a81354f06d66792f74"],"eras":[],"since":1799177413221,"updatedAt":1799177413221,"removed":false}');
INSERT INTO tidegate.declarations VALUES ('stored-project', 'task', '3', 1, NULL, '70396e050e47e6722d28', '{"id":3,"spec":{"name":"held","file":"test/schemas/project.ts","folder":"","description":"","renamedFrom":null,"afterPrevious":false,"owner":null,"tags":[],"mode":"paused","priority":"normal","overlap":"queue","timeoutMs":null,"deadline":null,"logLevel":"info","resourceGroup":null,"pool":null,"params":null,"notify":[],"polls":null,"nodes":[{"name":"run","kind":"function","source":"()=>{}","after":[],"join":"all","retry":{"attempts":1,"delayMs":10000,"backoff":2,"maxDelayMs":3600000},"timeoutMs":null,"optional":false,"idempotent":true,"quick":false,"disabled":false,"resourceGroup":null,"invokes":null}]},"version":"70396e050e47e6722d28","code":["45a81354f06d66792f74"],"eras":[],"since":1799177413221,"updatedAt":1799177413221,"removed":false}');
INSERT INTO tidegate.declarations VALUES ('stored-project', 'task', '4', 1, NULL, '3a0c1d06699d3372bb95', '{"id":4,"spec":{"name":"load","file":"test/schemas/project.ts","folder":"","description":"","renamedFrom":null,"afterPrevious":false,"owner":null,"tags":[],"mode":"normal","priority":"normal","overlap":"queue","timeoutMs":null,"deadline":null,"logLevel":"info","resourceGroup":null,"pool":null,"params":null,"notify":[],"polls":null,"nodes":[{"name":"extract","kind":"function","source":"()=>first","after":[],"join":"all","retry":{"attempts":1,"delayMs":10000,"backoff":2,"maxDelayMs":3600000},"timeoutMs":null,"optional":false,"idempotent":true,"quick":false,"disabled":false,"resourceGroup":null,"invokes":null},{"name":"write","kind":"function","source":"async({period,log,signal})=>{log(`Writing ${period.key}.`);if(period.key.endsWith(\"02\"))throw Object.assign(new Error(\"The disk is full.\"),{stack:\"The disk is full.\"});isBlocked=period.key.endsWith(\"04\");if(isBlocked)await once(signal,\"abort\")}","after":[{"as":"extract","node":"extract","on":"succeeded","when":null}],"join":"all","retry":{"attempts":1,"delayMs":10000,"backoff":2,"maxDelayMs":3600000},"timeoutMs":null,"optional":false,"idempotent":true,"quick":false,"disabled":false,"resourceGroup":null,"invokes":null}]},"version":"3a0c1d06699d3372bb95","code":["ec017ada1c3913e683e2"],"eras":[],"since":1799177413221,"updatedAt":1799177413221,"removed":false}');
INSERT INTO tidegate.declarations VALUES ('stored-project', 'task', '5', 1, NULL, '128fd21367698f8e4a39', '{"id":5,"spec":{"name":"summary","file":"test/schemas/project.ts","folder":"","description":"","renamedFrom":null,"afterPrevious":true,"owner":null,"tags":[],"mode":"normal","priority":"normal","overlap":"queue","timeoutMs":null,"deadline":null,"logLevel":"info","resourceGroup":null,"pool":null,"params":null,"notify":[],"polls":null,"nodes":[{"name":"run","kind":"function","source":"()=>{}","after":[],"join":"all","retry":{"attempts":1,"delayMs":10000,"backoff":2,"maxDelayMs":3600000},"timeoutMs":null,"optional":false,"idempotent":true,"quick":false,"disabled":false,"resourceGroup":null,"invokes":null}]},"version":"128fd21367698f8e4a39","code":["45a81354f06d66792f74"],"eras":[],"since":1799177413221,"updatedAt":1799177413221,"removed":false}');
INSERT INTO tidegate.declarations VALUES ('stored-project', 'trigger', '6', 1, NULL, NULL, '{"id":6,"spec":{"name":"alarm","plan":null,"tasks":["alarm"],"on":[],"after":[{"kind":"tasks","tasks":[{"project":"stored-project","name":"load"}],"group":null,"on":"failed","window":null}],"join":"all","ifNotReady":"wait","waitAtMostMs":null,"match":"period","reuse":false,"cycle":null},"eras":[]}');
INSERT INTO tidegate.declarations VALUES ('stored-project', 'trigger', '7', 1, NULL, NULL, '{"id":7,"spec":{"name":"far-off","plan":null,"tasks":["far-off"],"on":["far-off"],"after":[],"join":"all","ifNotReady":"wait","waitAtMostMs":null,"match":"period","reuse":false,"cycle":null},"eras":[]}');
INSERT INTO tidegate.declarations VALUES ('stored-project', 'trigger', '8', 1, NULL, NULL, '{"id":8,"spec":{"name":"held","plan":null,"tasks":["held"],"on":[],"after":[{"kind":"event","event":{"project":"stored-project","name":"landed"},"window":null}],"join":"all","ifNotReady":"wait","waitAtMostMs":null,"match":"period","reuse":false,"cycle":null},"eras":[]}');
INSERT INTO tidegate.declarations VALUES ('stored-project', 'trigger', '9', 1, NULL, NULL, '{"id":9,"spec":{"name":"load","plan":null,"tasks":["load"],"on":[],"after":[{"kind":"event","event":{"project":"stored-project","name":"landed"},"window":null}],"join":"all","ifNotReady":"wait","waitAtMostMs":null,"match":"period","reuse":false,"cycle":null},"eras":[]}');
INSERT INTO tidegate.declarations VALUES ('stored-project', 'trigger', '10', 1, NULL, NULL, '{"id":10,"spec":{"name":"summary","plan":null,"tasks":["summary"],"on":[],"after":[{"kind":"tasks","tasks":[{"project":"stored-project","name":"load"}],"group":null,"on":"succeeded","window":null}],"join":"all","ifNotReady":"wait","waitAtMostMs":null,"match":"period","reuse":false,"cycle":null},"eras":[]}');
INSERT INTO tidegate.deploys VALUES (1, 'stored-project', '2027-01-05 19:30:13.221+00', 'test', NULL, false);
INSERT INTO tidegate.installation VALUES ('058d13cd-f95b-4ece-bba3-c7fcd574757a', 'production', '2026f', '{"id": "01a2e754-81c0-7cd8-87ee-9969f9918ae4", "copy": "5.16629", "name": "default", "address": "127.0.0.1:20868"}');
INSERT INTO tidegate.judgments VALUES (8, '2027-01-01', '2027-01-01 00:00:00+00', '2027-01-02 00:00:00+00', 'settled', 'fired', NULL, NULL, NULL, NULL);
INSERT INTO tidegate.judgments VALUES (8, '2027-01-02', '2027-01-02 00:00:00+00', '2027-01-03 00:00:00+00', 'settled', 'fired', NULL, NULL, NULL, NULL);
INSERT INTO tidegate.judgments VALUES (8, '2027-01-03', '2027-01-03 00:00:00+00', '2027-01-04 00:00:00+00', 'settled', 'fired', NULL, NULL, NULL, NULL);
INSERT INTO tidegate.judgments VALUES (8, '2027-01-04', '2027-01-04 00:00:00+00', '2027-01-05 00:00:00+00', 'settled', 'fired', NULL, NULL, NULL, NULL);
INSERT INTO tidegate.judgments VALUES (8, '2027-01-05', '2027-01-05 00:00:00+00', '2027-01-06 00:00:00+00', 'settled', 'fired', NULL, NULL, NULL, NULL);
INSERT INTO tidegate.judgments VALUES (8, '2027-01-06', '2027-01-06 00:00:00+00', '2027-01-07 00:00:00+00', 'settled', 'fired', NULL, NULL, NULL, NULL);
INSERT INTO tidegate.judgments VALUES (9, '2027-01-01', '2027-01-01 00:00:00+00', '2027-01-02 00:00:00+00', 'settled', 'fired', NULL, NULL, NULL, NULL);
INSERT INTO tidegate.judgments VALUES (9, '2027-01-02', '2027-01-02 00:00:00+00', '2027-01-03 00:00:00+00', 'settled', 'fired', NULL, NULL, NULL, NULL);
INSERT INTO tidegate.judgments VALUES (9, '2027-01-03', '2027-01-03 00:00:00+00', '2027-01-04 00:00:00+00', 'settled', 'fired', NULL, NULL, NULL, NULL);
INSERT INTO tidegate.judgments VALUES (9, '2027-01-04', '2027-01-04 00:00:00+00', '2027-01-05 00:00:00+00', 'settled', 'fired', NULL, NULL, NULL, NULL);
INSERT INTO tidegate.judgments VALUES (9, '2027-01-05', '2027-01-05 00:00:00+00', '2027-01-06 00:00:00+00', 'settled', 'fired', NULL, NULL, NULL, NULL);
INSERT INTO tidegate.judgments VALUES (9, '2027-01-06', '2027-01-06 00:00:00+00', '2027-01-07 00:00:00+00', 'settled', 'fired', NULL, NULL, NULL, NULL);
INSERT INTO tidegate.judgments VALUES (10, '2027-01-01', '2027-01-01 00:00:00+00', '2027-01-02 00:00:00+00', 'settled', 'fired', NULL, NULL, NULL, NULL);
INSERT INTO tidegate.judgments VALUES (6, '2027-01-01', '2027-01-01 00:00:00+00', '2027-01-02 00:00:00+00', 'skipped', NULL, NULL, NULL, NULL, 'Its inputs can no longer be met: load 2027-01-01 succeeded.');
INSERT INTO tidegate.judgments VALUES (6, '2027-01-02', '2027-01-02 00:00:00+00', '2027-01-03 00:00:00+00', 'settled', 'fired', NULL, NULL, NULL, NULL);
INSERT INTO tidegate.judgments VALUES (10, '2027-01-02', '2027-01-02 00:00:00+00', '2027-01-03 00:00:00+00', 'open', NULL, NULL, NULL, NULL, 'load 2027-01-02 failed');
INSERT INTO tidegate.judgments VALUES (6, '2027-01-03', '2027-01-03 00:00:00+00', '2027-01-04 00:00:00+00', 'skipped', NULL, NULL, NULL, NULL, 'Its inputs can no longer be met: load 2027-01-03 succeeded.');
INSERT INTO tidegate.judgments VALUES (10, '2027-01-03', '2027-01-03 00:00:00+00', '2027-01-04 00:00:00+00', 'settled', 'fired', NULL, NULL, NULL, NULL);
INSERT INTO tidegate.logs OVERRIDING SYSTEM VALUE VALUES ('4_2027-01-01_1', 1, 'write', 1, '2027-01-05 19:30:32.277+00', 'info', 'Writing 2027-01-01.', NULL);
INSERT INTO tidegate.logs OVERRIDING SYSTEM VALUE VALUES ('4_2027-01-02_1', 2, 'write', 1, '2027-01-05 19:30:35.427+00', 'info', 'Writing 2027-01-02.', NULL);
INSERT INTO tidegate.logs OVERRIDING SYSTEM VALUE VALUES ('4_2027-01-02_1', 3, 'write', 1, '2027-01-05 19:30:35.428+00', 'error', 'The disk is full.', NULL);
INSERT INTO tidegate.logs OVERRIDING SYSTEM VALUE VALUES ('4_2027-01-03_1', 4, 'write', 1, '2027-01-05 19:30:38.524+00', 'info', 'Writing 2027-01-03.', NULL);
INSERT INTO tidegate.logs OVERRIDING SYSTEM VALUE VALUES ('4_2027-01-04_1', 5, 'write', 1, '2027-01-05 19:30:40.773+00', 'info', 'Writing 2027-01-04.', NULL);
INSERT INTO tidegate.migrations VALUES (1, '2027-01-05 19:30:11.439902+00');
INSERT INTO tidegate.migrations VALUES (2, '2027-01-05 19:30:11.439902+00');
INSERT INTO tidegate.nodes VALUES ('4_2027-01-01_1', 'extract', 'succeeded', 0, 0, '[{"startedAt":1799177427655,"endedAt":1799177427718,"error":null}]', 1, 0, '2027-01-05 19:30:27.655+00', '2027-01-05 19:30:27.655+00', '2027-01-05 19:30:27.718+00', NULL, false, NULL, NULL, NULL, 'null', 'null', 'null');
INSERT INTO tidegate.nodes VALUES ('4_2027-01-01_1', 'write', 'succeeded', 1, 0, '[{"startedAt":1799177432244,"endedAt":1799177432282,"error":null}]', 1, 0, '2027-01-05 19:30:32.244+00', '2027-01-05 19:30:32.244+00', '2027-01-05 19:30:32.282+00', NULL, false, NULL, NULL, NULL, 'null', 'null', 'null');
INSERT INTO tidegate.nodes VALUES ('4_2027-01-02_1', 'extract', 'succeeded', 0, 0, '[{"startedAt":1799177433869,"endedAt":1799177433886,"error":null}]', 1, 0, '2027-01-05 19:30:33.869+00', '2027-01-05 19:30:33.869+00', '2027-01-05 19:30:33.886+00', NULL, false, NULL, NULL, NULL, 'null', 'null', 'null');
INSERT INTO tidegate.nodes VALUES ('5_2027-01-01_1', 'run', 'succeeded', 0, 0, '[{"startedAt":1799177435167,"endedAt":1799177435183,"error":null}]', 1, 0, '2027-01-05 19:30:35.167+00', '2027-01-05 19:30:35.167+00', '2027-01-05 19:30:35.183+00', NULL, false, NULL, NULL, NULL, 'null', 'null', 'null');
INSERT INTO tidegate.nodes VALUES ('4_2027-01-02_1', 'write', 'failed', 1, 0, '[{"startedAt":1799177435397,"endedAt":1799177435433,"error":"The disk is full."}]', 1, 0, '2027-01-05 19:30:35.397+00', '2027-01-05 19:30:35.397+00', '2027-01-05 19:30:35.433+00', 'The disk is full.', false, NULL, NULL, NULL, 'null', 'null', 'null');
INSERT INTO tidegate.nodes VALUES ('4_2027-01-03_1', 'extract', 'succeeded', 0, 0, '[{"startedAt":1799177437379,"endedAt":1799177437410,"error":null}]', 1, 0, '2027-01-05 19:30:37.379+00', '2027-01-05 19:30:37.379+00', '2027-01-05 19:30:37.41+00', NULL, false, NULL, NULL, NULL, 'null', 'null', 'null');
INSERT INTO tidegate.nodes VALUES ('1_2027-01-02_1', 'run', 'succeeded', 0, 0, '[{"startedAt":1799177437850,"endedAt":1799177437867,"error":null}]', 1, 0, '2027-01-05 19:30:37.85+00', '2027-01-05 19:30:37.85+00', '2027-01-05 19:30:37.867+00', NULL, false, NULL, NULL, NULL, 'null', 'null', 'null');
INSERT INTO tidegate.nodes VALUES ('4_2027-01-03_1', 'write', 'succeeded', 1, 0, '[{"startedAt":1799177438509,"endedAt":1799177438526,"error":null}]', 1, 0, '2027-01-05 19:30:38.509+00', '2027-01-05 19:30:38.509+00', '2027-01-05 19:30:38.526+00', NULL, false, NULL, NULL, NULL, 'null', 'null', 'null');
INSERT INTO tidegate.nodes VALUES ('4_2027-01-04_1', 'extract', 'succeeded', 0, 0, '[{"startedAt":1799177439946,"endedAt":1799177439976,"error":null}]', 1, 0, '2027-01-05 19:30:39.946+00', '2027-01-05 19:30:39.946+00', '2027-01-05 19:30:39.976+00', NULL, false, NULL, NULL, NULL, 'null', 'null', 'null');
INSERT INTO tidegate.nodes VALUES ('4_2027-01-04_1', 'write', 'running', 1, 0, '[]', 1, 0, '2027-01-05 19:30:40.75+00', '2027-01-05 19:30:40.75+00', NULL, NULL, false, NULL, NULL, NULL, 'null', 'null', 'null');
INSERT INTO tidegate.occurrences VALUES ('stored-project/landed', '2027-01-01', 1, '2027-01-01 00:00:00+00', '2027-01-05 19:30:22.381+00', NULL, 'test', '8cf91d5a851b6e259cc8', '{"day":1}', NULL);
INSERT INTO tidegate.occurrences VALUES ('stored-project/landed', '2027-01-02', 1, '2027-01-02 00:00:00+00', '2027-01-05 19:30:22.416+00', NULL, 'test', '7b5b2264bf08ef14ede4', '{"day":2}', NULL);
INSERT INTO tidegate.occurrences VALUES ('stored-project/landed', '2027-01-03', 1, '2027-01-03 00:00:00+00', '2027-01-05 19:30:22.434+00', NULL, 'test', '5fa671ada70a44cdf194', '{"day":3}', NULL);
INSERT INTO tidegate.occurrences VALUES ('stored-project/landed', '2027-01-04', 1, '2027-01-04 00:00:00+00', '2027-01-05 19:30:22.451+00', NULL, 'test', 'ec9dfc6700ec4231eaf1', '{"day":4}', NULL);
INSERT INTO tidegate.occurrences VALUES ('stored-project/landed', '2027-01-05', 1, '2027-01-05 00:00:00+00', '2027-01-05 19:30:22.457+00', NULL, 'test', 'decb3d259fac0ec5cecd', '{"day":5}', NULL);
INSERT INTO tidegate.occurrences VALUES ('stored-project/landed', '2027-01-06', 1, '2027-01-06 00:00:00+00', '2027-01-05 19:30:22.464+00', NULL, 'test', 'fcbd58c3b02bcc25e042', '{"day":6}', NULL);
INSERT INTO tidegate.occurrences VALUES ('stored-project/landed', '2027-01-07', 1, '2027-01-07 00:00:00+00', '2027-01-05 19:30:41.398+00', NULL, 'test', '40cb545f029aa12b998a', '{"day":7}', NULL);
INSERT INTO tidegate.outputs VALUES ('4_2027-01-01_1', 'extract', '"from the old version"', NULL);
INSERT INTO tidegate.outputs VALUES ('4_2027-01-02_1', 'extract', '"from the old version"', NULL);
INSERT INTO tidegate.outputs VALUES ('4_2027-01-03_1', 'extract', '"from the old version"', NULL);
INSERT INTO tidegate.outputs VALUES ('4_2027-01-04_1', 'extract', '"from the old version"', NULL);
INSERT INTO tidegate.releases VALUES ('3_2027-01-01_1', 'stored-project/landed/2027-01-01/1');
INSERT INTO tidegate.releases VALUES ('3_2027-01-02_1', 'stored-project/landed/2027-01-02/1');
INSERT INTO tidegate.releases VALUES ('3_2027-01-03_1', 'stored-project/landed/2027-01-03/1');
INSERT INTO tidegate.releases VALUES ('3_2027-01-04_1', 'stored-project/landed/2027-01-04/1');
INSERT INTO tidegate.releases VALUES ('3_2027-01-05_1', 'stored-project/landed/2027-01-05/1');
INSERT INTO tidegate.releases VALUES ('3_2027-01-06_1', 'stored-project/landed/2027-01-06/1');
INSERT INTO tidegate.releases VALUES ('4_2027-01-01_1', 'stored-project/landed/2027-01-01/1');
INSERT INTO tidegate.releases VALUES ('4_2027-01-02_1', 'stored-project/landed/2027-01-02/1');
INSERT INTO tidegate.releases VALUES ('4_2027-01-03_1', 'stored-project/landed/2027-01-03/1');
INSERT INTO tidegate.releases VALUES ('4_2027-01-04_1', 'stored-project/landed/2027-01-04/1');
INSERT INTO tidegate.releases VALUES ('4_2027-01-05_1', 'stored-project/landed/2027-01-05/1');
INSERT INTO tidegate.releases VALUES ('4_2027-01-06_1', 'stored-project/landed/2027-01-06/1');
INSERT INTO tidegate.releases VALUES ('5_2027-01-01_1', '4_2027-01-01_1');
INSERT INTO tidegate.releases VALUES ('1_2027-01-02_1', '4_2027-01-02_1');
INSERT INTO tidegate.releases VALUES ('5_2027-01-03_1', '4_2027-01-03_1');
INSERT INTO tidegate.runs OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-01', 1, DEFAULT, 1, 'stored-project', '2027-01-01 00:00:00+00', '2027-01-02 00:00:00+00', 'paused', 'paused', 'inputs', 'The task was paused.', 0, 8, 'waiting', '3_2027-01-01_1', false, false, NULL, 3, NULL, NULL, '2027-01-05 19:30:25.018+00', NULL, NULL, NULL, NULL, NULL, 0, '{}', '2027-01-05 19:30:25.018579+00', false);
INSERT INTO tidegate.runs OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-02', 1, DEFAULT, 2, 'stored-project', '2027-01-02 00:00:00+00', '2027-01-03 00:00:00+00', 'paused', 'paused', 'inputs', 'The task was paused.', 0, 8, 'waiting', '3_2027-01-02_1', false, false, NULL, 3, NULL, NULL, '2027-01-05 19:30:25.018+00', NULL, NULL, NULL, NULL, NULL, 0, '{}', '2027-01-05 19:30:25.018579+00', false);
INSERT INTO tidegate.runs OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-03', 1, DEFAULT, 3, 'stored-project', '2027-01-03 00:00:00+00', '2027-01-04 00:00:00+00', 'paused', 'paused', 'inputs', 'The task was paused.', 0, 8, 'waiting', '3_2027-01-03_1', false, false, NULL, 3, NULL, NULL, '2027-01-05 19:30:25.018+00', NULL, NULL, NULL, NULL, NULL, 0, '{}', '2027-01-05 19:30:25.018579+00', false);
INSERT INTO tidegate.runs OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-04', 1, DEFAULT, 4, 'stored-project', '2027-01-04 00:00:00+00', '2027-01-05 00:00:00+00', 'paused', 'paused', 'inputs', 'The task was paused.', 0, 8, 'waiting', '3_2027-01-04_1', false, false, NULL, 3, NULL, NULL, '2027-01-05 19:30:25.018+00', NULL, NULL, NULL, NULL, NULL, 0, '{}', '2027-01-05 19:30:25.018579+00', false);
INSERT INTO tidegate.runs OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-05', 1, DEFAULT, 5, 'stored-project', '2027-01-05 00:00:00+00', '2027-01-06 00:00:00+00', 'paused', 'paused', 'inputs', 'The task was paused.', 0, 8, 'waiting', '3_2027-01-05_1', false, false, NULL, 3, NULL, NULL, '2027-01-05 19:30:25.018+00', NULL, NULL, NULL, NULL, NULL, 0, '{}', '2027-01-05 19:30:25.018579+00', false);
INSERT INTO tidegate.runs OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-06', 1, DEFAULT, 6, 'stored-project', '2027-01-06 00:00:00+00', '2027-01-07 00:00:00+00', 'paused', 'paused', 'inputs', 'The task was paused.', 0, 8, 'waiting', '3_2027-01-06_1', false, false, NULL, 3, NULL, NULL, '2027-01-05 19:30:25.018+00', NULL, NULL, NULL, NULL, NULL, 0, '{}', '2027-01-05 19:30:25.018579+00', false);
INSERT INTO tidegate.runs OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-05', 1, DEFAULT, 11, 'stored-project', '2027-01-05 00:00:00+00', '2027-01-06 00:00:00+00', 'queued', 'serial', 'inputs', NULL, 0, 9, 'waiting', '4_2027-01-05_1', false, false, NULL, 3, NULL, NULL, '2027-01-05 19:30:25.018+00', '2027-01-05 19:30:25.018+00', NULL, NULL, NULL, NULL, 0, '{}', '2027-01-05 19:30:25.018579+00', false);
INSERT INTO tidegate.runs OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-01', 1, DEFAULT, 7, 'stored-project', '2027-01-01 00:00:00+00', '2027-01-02 00:00:00+00', 'succeeded', NULL, 'inputs', NULL, 0, 9, 'waiting', '4_2027-01-01_1', false, false, '3a0c1d06699d3372bb95', 3, NULL, NULL, '2027-01-05 19:30:25.018+00', '2027-01-05 19:30:25.018+00', '2027-01-05 19:30:25.018+00', '2027-01-05 19:30:32.282+00', NULL, 'stored-project/load/2027-01-01/1~myj3s9yy', 0, '{}', '2027-01-05 19:30:32.300201+00', false);
INSERT INTO tidegate.runs OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-01', 1, DEFAULT, 18, 'stored-project', '2027-01-01 00:00:00+00', '2027-01-02 00:00:00+00', 'skipped', NULL, 'inputs', 'Its inputs can no longer be met: load 2027-01-01 succeeded.', NULL, 6, 'waiting', NULL, false, false, NULL, 3, NULL, NULL, '2027-01-05 19:30:34.309+00', NULL, NULL, '2027-01-05 19:30:34.309+00', NULL, NULL, 0, '{}', '2027-01-05 19:30:34.30904+00', false);
INSERT INTO tidegate.runs OVERRIDING SYSTEM VALUE VALUES (5, '2027-01-01', 1, DEFAULT, 16, 'stored-project', '2027-01-01 00:00:00+00', '2027-01-02 00:00:00+00', 'succeeded', NULL, 'inputs', NULL, 0, 10, 'waiting', '5_2027-01-01_1', false, false, '128fd21367698f8e4a39', 3, NULL, NULL, '2027-01-05 19:30:33.706+00', '2027-01-05 19:30:33.706+00', '2027-01-05 19:30:33.706+00', '2027-01-05 19:30:35.183+00', NULL, 'stored-project/summary/2027-01-01/1~myj3sgoa', 0, '{}', '2027-01-05 19:30:35.189465+00', false);
INSERT INTO tidegate.runs OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-02', 1, DEFAULT, 8, 'stored-project', '2027-01-02 00:00:00+00', '2027-01-03 00:00:00+00', 'failed', NULL, 'inputs', 'Node "write" failed: The disk is full.', 0, 9, 'waiting', '4_2027-01-02_1', false, false, '3a0c1d06699d3372bb95', 3, NULL, NULL, '2027-01-05 19:30:25.018+00', '2027-01-05 19:30:25.018+00', '2027-01-05 19:30:32.282+00', '2027-01-05 19:30:35.433+00', NULL, 'stored-project/load/2027-01-02/1~myj3s9yy', 0, '{"failure":{"reason":"Node \"write\" failed: The disk is full.","timedOut":false}}', '2027-01-05 19:30:35.448306+00', false);
INSERT INTO tidegate.runs OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-02', 1, DEFAULT, 22, 'stored-project', '2027-01-02 00:00:00+00', '2027-01-03 00:00:00+00', 'succeeded', NULL, 'inputs', NULL, 0, 6, 'waiting', '1_2027-01-02_1', false, false, 'f0b7689f6603bece2135', 3, NULL, NULL, '2027-01-05 19:30:36.477+00', '2027-01-05 19:30:36.477+00', '2027-01-05 19:30:36.477+00', '2027-01-05 19:30:37.867+00', NULL, 'stored-project/alarm/2027-01-02/1~myj3sit9', 0, '{}', '2027-01-05 19:30:37.873733+00', false);
INSERT INTO tidegate.runs OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-03', 1, DEFAULT, 9, 'stored-project', '2027-01-03 00:00:00+00', '2027-01-04 00:00:00+00', 'succeeded', NULL, 'inputs', NULL, 0, 9, 'waiting', '4_2027-01-03_1', false, false, '3a0c1d06699d3372bb95', 3, NULL, NULL, '2027-01-05 19:30:25.018+00', '2027-01-05 19:30:25.018+00', '2027-01-05 19:30:35.433+00', '2027-01-05 19:30:38.526+00', NULL, 'stored-project/load/2027-01-03/1~myj3s9yy', 0, '{}', '2027-01-05 19:30:38.534788+00', false);
INSERT INTO tidegate.runs OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-03', 1, DEFAULT, 27, 'stored-project', '2027-01-03 00:00:00+00', '2027-01-04 00:00:00+00', 'skipped', NULL, 'inputs', 'Its inputs can no longer be met: load 2027-01-03 succeeded.', NULL, 6, 'waiting', NULL, false, false, NULL, 3, NULL, NULL, '2027-01-05 19:30:39.683+00', NULL, NULL, '2027-01-05 19:30:39.683+00', NULL, NULL, 0, '{}', '2027-01-05 19:30:39.683374+00', false);
INSERT INTO tidegate.runs OVERRIDING SYSTEM VALUE VALUES (5, '2027-01-03', 1, DEFAULT, 28, 'stored-project', '2027-01-03 00:00:00+00', '2027-01-04 00:00:00+00', 'waiting', 'previous', 'inputs', NULL, 0, 10, 'waiting', '5_2027-01-03_1', false, false, NULL, 3, NULL, NULL, '2027-01-05 19:30:39.865+00', NULL, NULL, NULL, NULL, NULL, 0, '{}', '2027-01-05 19:30:39.865624+00', false);
INSERT INTO tidegate.runs OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-04', 1, DEFAULT, 10, 'stored-project', '2027-01-04 00:00:00+00', '2027-01-05 00:00:00+00', 'running', 'running', 'inputs', NULL, 0, 9, 'waiting', '4_2027-01-04_1', false, false, '3a0c1d06699d3372bb95', 3, NULL, NULL, '2027-01-05 19:30:25.018+00', '2027-01-05 19:30:25.018+00', '2027-01-05 19:30:38.526+00', NULL, NULL, 'stored-project/load/2027-01-04/1~myj3s9yy', 1, '{}', '2027-01-05 19:30:39.984109+00', false);
INSERT INTO tidegate.runs OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-06', 1, DEFAULT, 12, 'stored-project', '2027-01-06 00:00:00+00', '2027-01-07 00:00:00+00', 'terminated', NULL, 'inputs', 'Not wanted.', 0, 9, 'waiting', '4_2027-01-06_1', false, false, NULL, 3, NULL, NULL, '2027-01-05 19:30:25.018+00', '2027-01-05 19:30:25.018+00', NULL, '2027-01-05 19:30:40.846+00', NULL, NULL, 0, '{}', '2027-01-05 19:30:40.851569+00', false);
INSERT INTO tidegate.temporal_schedules VALUES ('stored-project', 'far-off', '295fea013c3ed052fbb1');
INSERT INTO tidegate.wakes VALUES (6, '2027-01-05 19:30:40.846+00', '2027-01-06', 1, NULL);
INSERT INTO tidegate.wakes VALUES (10, '2027-01-05 19:30:40.846+00', '2027-01-06', 1, NULL);
INSERT INTO tidegate.wakes VALUES (8, '2027-01-05 19:30:41.398+00', '2027-01-07', 1, NULL);
INSERT INTO tidegate.wakes VALUES (9, '2027-01-05 19:30:41.398+00', '2027-01-07', 1, NULL);
INSERT INTO tidegate.writers VALUES ('stored-project', '9846587a-f956-4e84-b53a-c39ac23952ed');
SELECT pg_catalog.setval('tidegate.audit_id_seq', 1, true);
SELECT pg_catalog.setval('tidegate.dirty_rows_seq_seq', 1, false);
SELECT pg_catalog.setval('tidegate.logs_seq_seq', 5, true);
SELECT pg_catalog.setval('tidegate.notices_id_seq', 1, false);
SELECT pg_catalog.setval('tidegate.runs_seq_seq', 30, true);
ALTER TABLE ONLY tidegate.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY tidegate.backfills
    ADD CONSTRAINT backfills_pkey PRIMARY KEY (id);
ALTER TABLE ONLY tidegate.channel_turns
    ADD CONSTRAINT channel_turns_pkey PRIMARY KEY (project, channel);
ALTER TABLE ONLY tidegate.checks
    ADD CONSTRAINT checks_pkey PRIMARY KEY (run_id, node);
ALTER TABLE ONLY tidegate.cursors
    ADD CONSTRAINT cursors_pkey PRIMARY KEY (project, schedule);
ALTER TABLE ONLY tidegate.deadlines
    ADD CONSTRAINT deadlines_pkey PRIMARY KEY (task_id);
ALTER TABLE ONLY tidegate.declarations
    ADD CONSTRAINT declarations_pkey PRIMARY KEY (project, kind, key, deployed_in);
ALTER TABLE ONLY tidegate.deploys
    ADD CONSTRAINT deploys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY tidegate.dirty_rows
    ADD CONSTRAINT dirty_rows_pkey PRIMARY KEY (run_id, seq);
ALTER TABLE ONLY tidegate.duration_watches
    ADD CONSTRAINT duration_watches_pkey PRIMARY KEY (run_id);
ALTER TABLE ONLY tidegate.event_overrides
    ADD CONSTRAINT event_overrides_pkey PRIMARY KEY (event);
ALTER TABLE ONLY tidegate.full_workers
    ADD CONSTRAINT full_workers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY tidegate.grants
    ADD CONSTRAINT grants_pkey PRIMARY KEY (id);
ALTER TABLE ONLY tidegate.horizons
    ADD CONSTRAINT horizons_pkey PRIMARY KEY (subject);
ALTER TABLE ONLY tidegate.incidents
    ADD CONSTRAINT incidents_pkey PRIMARY KEY (task_id, period, project, channel);
ALTER TABLE ONLY tidegate.item_states
    ADD CONSTRAINT item_states_pkey PRIMARY KEY (run_id, node, id);
ALTER TABLE ONLY tidegate.judgments
    ADD CONSTRAINT judgments_pkey PRIMARY KEY (trigger_id, period);
ALTER TABLE ONLY tidegate.logs
    ADD CONSTRAINT logs_pkey PRIMARY KEY (run_id, seq);
ALTER TABLE ONLY tidegate.loop_items
    ADD CONSTRAINT loop_items_pkey PRIMARY KEY (run_id, node, index);
ALTER TABLE ONLY tidegate.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY tidegate.nodes
    ADD CONSTRAINT nodes_pkey PRIMARY KEY (run_id, name);
ALTER TABLE ONLY tidegate.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (id);
ALTER TABLE ONLY tidegate.occurrences
    ADD CONSTRAINT occurrences_pkey PRIMARY KEY (event, period, number);
ALTER TABLE ONLY tidegate.runs
    ADD CONSTRAINT one_run_per_firing UNIQUE (generation, period, task_id) DEFERRABLE;
ALTER TABLE ONLY tidegate.outputs
    ADD CONSTRAINT outputs_pkey PRIMARY KEY (run_id, node);
ALTER TABLE ONLY tidegate.receipts
    ADD CONSTRAINT receipts_pkey PRIMARY KEY (key);
ALTER TABLE ONLY tidegate.releases
    ADD CONSTRAINT releases_pkey PRIMARY KEY (release_id, input);
ALTER TABLE ONLY tidegate.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (task_id, period, number);
ALTER TABLE ONLY tidegate.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY tidegate.statistics
    ADD CONSTRAINT statistics_pkey PRIMARY KEY (run_id, node);
ALTER TABLE ONLY tidegate.task_overrides
    ADD CONSTRAINT task_overrides_pkey PRIMARY KEY (task_id);
ALTER TABLE ONLY tidegate.temporal_schedules
    ADD CONSTRAINT temporal_schedules_pkey PRIMARY KEY (project, schedule);
ALTER TABLE ONLY tidegate.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY tidegate.uses
    ADD CONSTRAINT uses_pkey PRIMARY KEY (trigger_id);
ALTER TABLE ONLY tidegate.wakes
    ADD CONSTRAINT wakes_pkey PRIMARY KEY (trigger_id, at, period, ordinal);
ALTER TABLE ONLY tidegate.writers
    ADD CONSTRAINT writers_pkey PRIMARY KEY (lock);
CREATE INDEX audit_by_task ON tidegate.audit USING btree (task_id, id);
CREATE INDEX backfills_running ON tidegate.backfills USING btree (task_id) WHERE (status = 'running'::text);
CREATE INDEX cursors_due ON tidegate.cursors USING btree (project, next_at);
CREATE INDEX deadlines_due ON tidegate.deadlines USING btree (project, check_at, task_id);
CREATE INDEX declarations_deployed ON tidegate.declarations USING btree (deployed_in);
CREATE INDEX declarations_replaced ON tidegate.declarations USING btree (replaced_in);
CREATE INDEX duration_watches_due ON tidegate.duration_watches USING btree (project, check_at, run_id);
CREATE INDEX grants_group ON tidegate.grants USING btree ("group");
CREATE INDEX grants_person ON tidegate.grants USING btree (person);
CREATE INDEX incidents_key ON tidegate.incidents USING btree (key, channel, project, task_id);
CREATE UNIQUE INDEX installation_one_row ON tidegate.installation USING btree ((true));
CREATE INDEX judgments_in_order ON tidegate.judgments USING btree (trigger_id, period_start, period);
CREATE INDEX judgments_open ON tidegate.judgments USING btree (trigger_id, period_start, period) WHERE (state = 'open'::text);
CREATE INDEX notices_pending ON tidegate.notices USING btree (project, channel, next_at, id) WHERE (next_at IS NOT NULL);
CREATE INDEX notices_settled ON tidegate.notices USING btree (project, created_at) WHERE (next_at IS NULL);
CREATE INDEX occurrences_in_order ON tidegate.occurrences USING btree (event, period_start, period, number);
CREATE INDEX occurrences_received ON tidegate.occurrences USING btree (event, received_at, period_start, period, number);
CREATE INDEX receipts_expiring ON tidegate.receipts USING btree (created_at) WHERE (key !~~ 'poll %'::text);
CREATE INDEX releases_by_input ON tidegate.releases USING btree (input text_pattern_ops);
CREATE INDEX runs_changed ON tidegate.runs USING btree (changed_at);
CREATE INDEX runs_created ON tidegate.runs USING btree (created_at, seq);
CREATE INDEX runs_failed ON tidegate.runs USING btree (created_at, seq) WHERE (status = ANY (ARRAY['failed'::text, 'terminated'::text]));
CREATE INDEX runs_in_order ON tidegate.runs USING btree (task_id, period_start, period, number);
CREATE INDEX runs_limit ON tidegate.runs USING btree (project, limit_at) WHERE (limit_at IS NOT NULL);
CREATE INDEX runs_pool_age ON tidegate.runs USING btree (project, pool, queued_at, task_id, period_start, period, number) WHERE ((status = 'queued'::text) AND (pool IS NOT NULL));
CREATE INDEX runs_pool_queue ON tidegate.runs USING btree (project, pool, ((stage = 'backfill'::text)), priority, queued_at, task_id, period_start, period, number) WHERE ((status = 'queued'::text) AND (pool IS NOT NULL));
CREATE INDEX runs_pool_slots ON tidegate.runs USING btree (project, pool) WHERE ((status = 'running'::text) AND (pool IS NOT NULL));
CREATE INDEX runs_release ON tidegate.runs USING btree (release_id) WHERE (release_id IS NOT NULL);
CREATE INDEX runs_stale ON tidegate.runs USING btree (created_at, seq) WHERE stale;
CREATE INDEX runs_unfinished ON tidegate.runs USING btree (stage, task_id, period_start, period, number) WHERE (stage IS NOT NULL);
CREATE INDEX runs_untrimmed ON tidegate.runs USING btree (project, ended_at) WHERE ((ended_at IS NOT NULL) AND (NOT trimmed));
CREATE UNIQUE INDEX tokens_in_use ON tidegate.tokens USING btree (name) WHERE (revoked_at IS NULL);
CREATE INDEX wakes_of_partitions ON tidegate.wakes USING btree (base_id, at, period, ordinal, trigger_id) WHERE (base_id IS NOT NULL);
ALTER TABLE ONLY tidegate.declarations
    ADD CONSTRAINT declarations_deployed_in_fkey FOREIGN KEY (deployed_in) REFERENCES tidegate.deploys(id);
ALTER TABLE ONLY tidegate.declarations
    ADD CONSTRAINT declarations_replaced_in_fkey FOREIGN KEY (replaced_in) REFERENCES tidegate.deploys(id);
