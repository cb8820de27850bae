-- A store is made, or brought up to date, by each schema in turn.

-- name: schema_1
-- Text from outside is a bytea of UTF-8, since text refuses NUL. rows.py explains the columns.
CREATE TABLE turns (
    id text COLLATE "C" PRIMARY KEY,
    conversation bytea NOT NULL,
    position bigint NOT NULL,
    key bytea,
    record text NOT NULL,
    running boolean NOT NULL,
    ended_at_ms bigint,
    lane text COLLATE "C",
    due_at_ms bigint NOT NULL,
    owner text COLLATE "C",
    last_write bigint NOT NULL,
    blocked boolean NOT NULL,
    followed boolean NOT NULL,
    replaced boolean NOT NULL,
    pruned boolean NOT NULL,
    steps bigint NOT NULL,
    last_seq bigint NOT NULL,
    checksum bigint NOT NULL,
    cause text NOT NULL,
    retry_after_ms bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    reply bytea,
    transcript text
) WITH (
    fillfactor = 50,  -- a chunk's new version of the row then fits its page, and touches no index
    autovacuum_vacuum_scale_factor = 0.02  -- the queues' indexes fill with dead entries
);
CREATE UNIQUE INDEX turns_in_order ON turns (conversation, position);
CREATE UNIQUE INDEX one_turn_for_a_key ON turns (conversation, key) WHERE key IS NOT NULL;
CREATE UNIQUE INDEX one_running_turn ON turns (conversation) WHERE running;
CREATE INDEX unended_turns ON turns (conversation, position) WHERE ended_at_ms IS NULL;
CREATE INDEX due_turns ON turns (lane, due_at_ms) WHERE lane IS NOT NULL;
CREATE INDEX owned_turns ON turns (owner) WHERE owner IS NOT NULL;
CREATE INDEX prunable_turns ON turns (ended_at_ms) WHERE ended_at_ms IS NOT NULL AND NOT pruned;

CREATE TABLE messages (
    turn text COLLATE "C" PRIMARY KEY,
    text bytea NOT NULL,
    context text NOT NULL
);

CREATE TABLE frames (
    turn text COLLATE "C" NOT NULL,
    seq bigint NOT NULL,
    kind text NOT NULL,
    text bytea NOT NULL,
    keep bigint NOT NULL,
    status text,
    reason text,
    PRIMARY KEY (turn, seq)
);

CREATE TABLE journal (
    turn text COLLATE "C" NOT NULL,
    step bigint NOT NULL,
    at_ms bigint NOT NULL,
    event text NOT NULL,
    transitions text NOT NULL,
    setup text NOT NULL,
    note text,
    PRIMARY KEY (turn, step)
);

CREATE TABLE setups (
    id text PRIMARY KEY,
    design text NOT NULL,
    fingerprint text NOT NULL,
    policy text NOT NULL
);

CREATE TABLE workers (id text PRIMARY KEY, expires_at_ms bigint NOT NULL);

CREATE TABLE hooks (name text PRIMARY KEY);

CREATE TABLE turnproof_version (version integer NOT NULL);
INSERT INTO turnproof_version VALUES (1);

-- Stored, so that nodes of every release agree on it. Each store of a database has its own keys.
CREATE FUNCTION lock_key(conversation bytea) RETURNS bigint LANGUAGE sql STABLE
RETURN hashtextextended(encode(conversation, 'hex'), 'turns'::regclass::oid::bigint);

-- name: schema_2
CREATE TABLE extras (
    turn text COLLATE "C" NOT NULL REFERENCES turns ON DELETE CASCADE,
    name text COLLATE "C" NOT NULL,
    conversation bytea NOT NULL,
    position bigint NOT NULL,
    value text NOT NULL,
    PRIMARY KEY (turn, name)
);
CREATE INDEX extras_in_order ON extras (conversation, name, position);

-- name: schema_3
CREATE TABLE latest_turns (
    conversation bytea PRIMARY KEY,
    position bigint NOT NULL,
    id text COLLATE "C" NOT NULL
);
INSERT INTO latest_turns
SELECT DISTINCT ON (conversation) conversation, position, id FROM turns
ORDER BY conversation DESC, position DESC;
ALTER TABLE latest_turns ADD FOREIGN KEY (id) REFERENCES turns ON DELETE CASCADE;
CREATE INDEX latest_by_id ON latest_turns (id);

-- commit/tenants.py explains this. A foreign key would make one writer wait for another's rows.
CREATE TABLE places (place text COLLATE "C", turn text COLLATE "C", PRIMARY KEY (place, turn));
CREATE INDEX places_by_turn ON places (turn);

-- name: schema_4
-- First, since a table that is published for replication takes no update without one.
ALTER TABLE turnproof_version ADD PRIMARY KEY (version);
DROP INDEX IF EXISTS turns_by_status;
DROP INDEX IF EXISTS turns_in_doubt;
ALTER TABLE turns
    ADD state text COLLATE "C" NOT NULL DEFAULT '',
    ADD status text COLLATE "C" NOT NULL DEFAULT '',
    ADD reason text COLLATE "C" NOT NULL DEFAULT '',
    ADD started boolean NOT NULL DEFAULT false,
    ADD owes_outcome boolean NOT NULL DEFAULT false,
    ADD in_doubt boolean NOT NULL DEFAULT false,
    ADD message_size bigint NOT NULL DEFAULT 0,
    ADD file_bytes bigint NOT NULL DEFAULT 0,
    ADD server bigint NOT NULL DEFAULT {server},
    ADD deleted boolean NOT NULL DEFAULT false;
-- Then an older release cannot write here, since its rows are too short.
ALTER TABLE turns ALTER status DROP DEFAULT, ALTER server DROP DEFAULT;
{fill_schema_4}
{schema_4_indexes}

CREATE TABLE tombstones (
    conversation bytea,
    key bytea,
    expires_at_ms bigint NOT NULL,
    PRIMARY KEY (conversation, key)
);
CREATE INDEX tombstones_by_age ON tombstones (expires_at_ms);

CREATE TABLE cut_tools (
    worker text COLLATE "C",
    turn text COLLATE "C",
    conversation bytea NOT NULL,
    PRIMARY KEY (worker, turn)
);

-- name: schema_5
ALTER TABLE turns
    ADD tenant text NOT NULL DEFAULT '',
    ADD cache_read_tokens bigint NOT NULL DEFAULT 0,
    ADD cache_write_tokens bigint NOT NULL DEFAULT 0;
ALTER TABLE turns ALTER tenant DROP DEFAULT;
{fill_schema_5}
DROP FUNCTION IF EXISTS note_latest CASCADE;

-- name: state_in_json
split_part(record, '"', 6)

-- name: status_in_json
-- Version 1 begins a record with {"version":1,"state":"…","incident":"…","reason":". A cast to
-- JSON would be slower, and would raise on a damaged record.
((CASE WHEN running THEN 'running' WHEN strpos(record, '"on_hold":true') > 0 THEN 'on_hold'
 ELSE {state_in_json} END) COLLATE "C")

-- name: reason_in_json
split_part(record, '"', 14)

-- name: is_in_doubt_in_json
strpos(transcript, '"status":"unknown"') > 0
