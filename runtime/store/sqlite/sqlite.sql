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
CREATE TRIGGER delete_extras AFTER DELETE ON turns BEGIN
    DELETE FROM extras WHERE turn = old.id;
END;

-- name: schema_3
-- For listing.py. Its indexes on `turns` are now those of schema 4.
CREATE TABLE latest_turns (
    conversation BLOB PRIMARY KEY,
    position INTEGER NOT NULL,
    id TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO latest_turns SELECT conversation, max(position), id FROM turns GROUP BY conversation;
CREATE INDEX latest_by_id ON latest_turns (id);
CREATE INDEX latest_in_period_5 ON latest_turns (substr(id, 1, 5), {conversation_order});
CREATE INDEX latest_in_period_7 ON latest_turns (substr(id, 1, 7), {conversation_order});
CREATE INDEX latest_in_period_9 ON latest_turns (substr(id, 1, 9), {conversation_order});
CREATE TRIGGER note_latest AFTER INSERT ON turns BEGIN
    INSERT INTO latest_turns VALUES (new.conversation, new.position, new.id)
    ON CONFLICT (conversation) DO UPDATE SET position = excluded.position, id = excluded.id
    WHERE position < excluded.position;
END;
CREATE TRIGGER delete_latest AFTER DELETE ON turns BEGIN
    DELETE FROM latest_turns WHERE conversation = old.conversation AND id = old.id;
END;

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
DROP INDEX IF EXISTS endings_in_period_5;
DROP INDEX IF EXISTS endings_in_period_7;
DROP INDEX IF EXISTS endings_in_period_9;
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

-- name: without_clocks
CREATE TEMP TABLE clocks (boot PRIMARY KEY, uptime_ms, wall_ms, ahead_ms);

-- name: schema_1_as_2
-- For whoever only reads, and must leave the file as it is.
CREATE TEMP TABLE chunks (turn, part, shared, steps);
CREATE TEMP VIEW other_frames AS SELECT * FROM frames;

-- The three statements of a chunk's commit take all their rows as one JSON array, which is one call.

-- name: changed
SELECT json_extract(value, '$[0]') FROM json_each(?json) AS known WHERE NOT EXISTS (
    SELECT 1 FROM turns WHERE (turns.id, steps, followed, owner) = (
        json_extract(value, '$[0]'), json_extract(value, '$[1]'),
        json_extract(value, '$[2]'), json_extract(value, '$[3]')
    )
);

-- name: add_chunks
INSERT INTO chunks
SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]'),
       json_extract(value, '$[2]'), json_extract(value, '$[3]')
FROM json_each(?json) WHERE true
ON CONFLICT (turn, part, shared) DO UPDATE SET steps = steps || ',' || excluded.steps;

-- name: save_progress
UPDATE turns SET
    steps = json_extract(value, '$[1]'), last_seq = json_extract(value, '$[2]'),
    checksum = json_extract(value, '$[3]'), last_write = json_extract(value, '$[4]')
FROM json_each(?json) WHERE turns.id = json_extract(value, '$[0]');

-- name: clock
SELECT uptime_ms, wall_ms, ahead_ms FROM clocks WHERE boot = ?;

-- name: set_clock
REPLACE INTO clocks VALUES (?, ?, ?, ?);

-- name: has_unfinished
SELECT EXISTS (SELECT 1 FROM turns INDEXED BY unended_turns WHERE ended_at_ms IS NULL)
    OR EXISTS (SELECT 1 FROM turns WHERE lane IS NOT NULL);

-- name: latest_unfinished
-- A turn that has taken no step is due from when it was accepted.
SELECT max(coalesce(
    ended_at_ms, (SELECT at_ms FROM journal WHERE turn = id ORDER BY step DESC LIMIT 1), due_at_ms
)) FROM (
    SELECT id, ended_at_ms, due_at_ms FROM turns INDEXED BY unended_turns WHERE ended_at_ms IS NULL
    UNION ALL SELECT id, ended_at_ms, due_at_ms FROM turns WHERE lane IS NOT NULL
    UNION ALL SELECT id, ended_at_ms, due_at_ms FROM turns WHERE owner IS NOT NULL
);

-- name: chunks
SELECT turn, shared, steps FROM (VALUES ?rows) AS wanted CROSS JOIN chunks
WHERE turn = column1 AND part BETWEEN (column2 + 1) / 16 AND column3 / 16;

-- name: delete_chunks
DELETE FROM chunks WHERE turn IN (?list);

-- name: add_frames
INSERT INTO other_frames VALUES ?rows;

-- name: frames
SELECT other_frames.* FROM (VALUES ?rows) AS wanted CROSS JOIN other_frames
WHERE turn = column1 AND seq > column2 AND seq <= column3;

-- name: delete_frames
DELETE FROM other_frames WHERE turn IN (?list);

-- name: unended
SELECT * FROM turns INDEXED BY unended_turns
WHERE conversation = ? AND ended_at_ms IS NULL ORDER BY position LIMIT ?;

-- The parts of the shared statements that are SQLite's own.

-- name: no_bytes
x''

-- name: unless_locked

-- name: transcript_size
length(transcript)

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

-- name: turn_order
id

-- name: conversation_order
conversation

-- name: unended_turns
turns INDEXED BY unended_turns

-- name: skim_{table}_{width}
WITH RECURSIVE {periods}
SELECT id FROM periods CROSS JOIN {table} WHERE {in_period} LIMIT ?6;

-- name: schema_version
PRAGMA user_version;
