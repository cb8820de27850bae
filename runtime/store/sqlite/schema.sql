-- Text from outside is a BLOB of UTF-8, so that NUL and lone surrogates come back unchanged.
-- rows.py explains the columns. A store is made, or brought up to date, by each schema in turn.

-- name: schema_1
CREATE TABLE turns (
    id TEXT PRIMARY KEY,
    conversation BLOB NOT NULL,
    position INTEGER NOT NULL,
    key BLOB,
    record TEXT NOT NULL,
    running INTEGER NOT NULL,
    ended_at_ms INTEGER,
    lane TEXT,
    due_at_ms INTEGER NOT NULL,
    owner TEXT,
    last_write INTEGER NOT NULL,
    blocked INTEGER NOT NULL,
    followed INTEGER NOT NULL,
    replaced INTEGER NOT NULL,
    pruned INTEGER NOT NULL,
    steps INTEGER NOT NULL,
    last_seq INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    cause TEXT NOT NULL,
    retry_after_ms INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    reply BLOB,
    transcript TEXT
);
CREATE UNIQUE INDEX turns_in_order ON turns (conversation, position);
CREATE UNIQUE INDEX one_turn_for_a_key ON turns (conversation, key) WHERE key IS NOT NULL;
CREATE UNIQUE INDEX one_running_turn ON turns (conversation) WHERE running;
CREATE INDEX unended_turns ON turns (conversation, position) WHERE ended_at_ms IS NULL;
CREATE INDEX due_turns ON turns (lane, due_at_ms) WHERE lane IS NOT NULL;
CREATE INDEX owned_turns ON turns (owner) WHERE owner IS NOT NULL;
CREATE INDEX prunable_turns ON turns (ended_at_ms) WHERE ended_at_ms IS NOT NULL AND NOT pruned;

-- Apart from turns, so that a step does not write a long message again.
CREATE TABLE messages (turn TEXT PRIMARY KEY, text BLOB NOT NULL, context TEXT NOT NULL);

CREATE TABLE frames (
    turn TEXT NOT NULL,
    seq INTEGER NOT NULL,
    kind TEXT NOT NULL,
    text BLOB NOT NULL,
    keep INTEGER NOT NULL,
    status TEXT,
    reason TEXT,
    PRIMARY KEY (turn, seq)
) WITHOUT ROWID;

CREATE TABLE journal (
    turn TEXT NOT NULL,
    step INTEGER NOT NULL,
    at_ms INTEGER NOT NULL,
    event TEXT NOT NULL,
    transitions TEXT NOT NULL,
    setup TEXT NOT NULL,
    note TEXT,
    PRIMARY KEY (turn, step)
) WITHOUT ROWID;

CREATE TABLE setups (
    id TEXT PRIMARY KEY,
    design TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    policy TEXT NOT NULL
);

CREATE TABLE workers (id TEXT PRIMARY KEY, expires_at_ms INTEGER NOT NULL);

CREATE TABLE hooks (name TEXT PRIMARY KEY);

-- name: schema_2
-- With a row in `frames` and one in `journal` for each chunk, a commit would write two pages for
-- every stream, and its text twice. So a turn's chunks share rows. This table has a rowid, which
-- keeps the rows that are growing side by side.
CREATE TABLE chunks (
    turn TEXT NOT NULL,
    part INTEGER NOT NULL,  -- seq / 16
    shared TEXT NOT NULL,  -- the setup, the transitions, and the event before and after its text
    steps TEXT NOT NULL,  -- JSON arrays, joined by commas: [seq, step, at_ms, text]
    PRIMARY KEY (turn, part, shared)
);

ALTER TABLE frames RENAME TO other_frames;

CREATE TABLE extras (
    turn TEXT NOT NULL,
    name TEXT NOT NULL,
    conversation BLOB NOT NULL,
    position INTEGER NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (turn, name)
);
CREATE INDEX extras_in_order ON extras (conversation, name, position);

-- name: schema_3
CREATE TABLE latest_turns (
    conversation BLOB PRIMARY KEY,
    position INTEGER NOT NULL,
    id TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO latest_turns SELECT conversation, max(position), id FROM turns GROUP BY conversation;
CREATE INDEX latest_by_id ON latest_turns (id);

-- commit/tenants.py explains this.
CREATE TABLE places (place TEXT NOT NULL, turn TEXT NOT NULL, PRIMARY KEY (place, turn)) WITHOUT ROWID;
CREATE INDEX places_by_turn ON places (turn);

-- clock.py explains this.
CREATE TABLE clocks (
    boot TEXT PRIMARY KEY,
    uptime_ms INTEGER NOT NULL,
    wall_ms INTEGER NOT NULL,
    ahead_ms INTEGER NOT NULL
) WITHOUT ROWID;

-- name: schema_4
-- An older release cannot write here, since its rows are too short.
DROP INDEX IF EXISTS turns_by_status;
DROP INDEX IF EXISTS turns_in_doubt;
DROP VIEW IF EXISTS frames;
ALTER TABLE turns ADD state TEXT NOT NULL DEFAULT '';
ALTER TABLE turns ADD status TEXT NOT NULL DEFAULT '';
ALTER TABLE turns ADD reason TEXT NOT NULL DEFAULT '';
ALTER TABLE turns ADD started INTEGER NOT NULL DEFAULT 0;
ALTER TABLE turns ADD owes_outcome INTEGER NOT NULL DEFAULT 0;
ALTER TABLE turns ADD in_doubt INTEGER NOT NULL DEFAULT 0;
ALTER TABLE turns ADD message_size INTEGER NOT NULL DEFAULT 0;
ALTER TABLE turns ADD file_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE turns ADD server INTEGER NOT NULL DEFAULT 0;
ALTER TABLE turns ADD deleted INTEGER NOT NULL DEFAULT 0;
{fill_schema_4}
{schema_4_indexes}

-- For anybody's own queries. Joins, because SQLite would read all of a UNION.
CREATE VIEW frames AS
SELECT turns.id AS turn, coalesce(other.seq, json_extract(chunk.value, '$[0]')) AS seq,
       coalesce(kind, 'text') AS kind,
       coalesce(text, CAST(json_extract(chunk.value, '$[3]') AS BLOB)) AS text,
       coalesce(keep, 0) AS keep, other.status, other.reason
FROM turns CROSS JOIN json_each('[false, true]') AS packed
LEFT JOIN other_frames AS other ON NOT packed.value AND other.turn = turns.id
LEFT JOIN chunks ON packed.value AND chunks.turn = turns.id
LEFT JOIN json_each('[' || chunks.steps || ']') AS chunk
WHERE coalesce(other.turn, chunks.turn) IS NOT NULL;

CREATE TABLE tombstones (
    conversation BLOB NOT NULL,
    key BLOB NOT NULL,
    expires_at_ms INTEGER NOT NULL,
    PRIMARY KEY (conversation, key)
) WITHOUT ROWID;
CREATE INDEX tombstones_by_age ON tombstones (expires_at_ms);

CREATE TABLE cut_tools (
    worker TEXT NOT NULL,
    turn TEXT NOT NULL,
    conversation BLOB NOT NULL,
    PRIMARY KEY (worker, turn)
) WITHOUT ROWID;

-- name: schema_5
ALTER TABLE turns ADD tenant TEXT NOT NULL DEFAULT '';
ALTER TABLE turns ADD cache_read_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE turns ADD cache_write_tokens INTEGER NOT NULL DEFAULT 0;
{fill_schema_5}
DROP TRIGGER IF EXISTS delete_extras;
DROP TRIGGER IF EXISTS note_latest;
DROP TRIGGER IF EXISTS delete_latest;

-- name: without_clocks
CREATE TEMP TABLE clocks (boot PRIMARY KEY, uptime_ms, wall_ms, ahead_ms);

-- name: schema_1_as_2
-- For whoever only reads, and must leave the file as it is.
CREATE TEMP TABLE chunks (turn, part, shared, steps);
CREATE TEMP VIEW other_frames AS SELECT * FROM frames;

-- name: state_in_json
substr(record, 23, instr(substr(record, 23), '"') - 1)

-- name: status_in_json
-- Version 1 begins a record with {"version":1,"state":". JSON functions would be slower, and
-- would raise on a damaged record.
(CASE WHEN running THEN 'running' WHEN instr(record, '"on_hold":true') THEN 'on_hold'
 ELSE {state_in_json} END)

-- name: reason_in_json
CASE WHEN json_valid(record) THEN coalesce(json_extract(record, '$.reason'), '') ELSE '' END

-- name: is_in_doubt_in_json
instr(transcript, '"status":"unknown"') > 0
