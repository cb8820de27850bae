-- The statements that SQLite needs beyond the shared ones, or in another form.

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

-- name: turn_order
id

-- name: unended_turns
turns INDEXED BY unended_turns

-- name: schema_version
PRAGMA user_version;
