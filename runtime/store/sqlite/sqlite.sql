-- Text from outside is a BLOB of UTF-8, so that NUL and lone surrogates come back unchanged.
-- rows.py explains the columns.

-- name: schema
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

-- name: oldest_unended
SELECT lane IS NULL AND owner IS NULL, min(id) FROM turns INDEXED BY unended_turns
WHERE ended_at_ms IS NULL GROUP BY 1;

-- name: unended
SELECT * FROM turns INDEXED BY unended_turns
WHERE conversation = ? AND ended_at_ms IS NULL ORDER BY position LIMIT ?;
