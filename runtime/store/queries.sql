-- The statements that every store shares. A store's own file may replace any.
-- A ? takes one argument. ?list takes a list of values, and ?rows a list of rows.

-- name: turns
SELECT * FROM turns WHERE id IN (?list);

-- name: statuses_of
SELECT id, conversation, status FROM turns WHERE id IN (?list);

-- name: latest
SELECT turns.* FROM turns JOIN (
    SELECT wanted.column1 AS conversation,
           (SELECT max(position) FROM turns WHERE conversation = wanted.column1) AS position
    FROM (VALUES ?rows) AS wanted
) AS latest USING (conversation, position);

-- name: latest_ids
SELECT column1, (SELECT id FROM latest_turns WHERE conversation = column1)
FROM (VALUES ?rows) AS wanted;

-- name: by_key
SELECT * FROM turns WHERE conversation = ? AND key = ?;

-- name: unended
SELECT * FROM turns WHERE conversation = ? AND ended_at_ms IS NULL ORDER BY position LIMIT ?;

-- name: last_started
SELECT max(position) FROM turns WHERE conversation = ? AND position > ? AND started;

-- name: overtaken
SELECT * FROM {unended_turns} WHERE conversation = ? AND ended_at_ms IS NULL AND started AND id <> ?;

-- name: extras_named
SELECT turn, value FROM extras CROSS JOIN turns
WHERE extras.conversation = ? AND name = ? AND id = turn AND NOT replaced;

-- name: history
SELECT * FROM turns WHERE conversation = ? AND position > ? AND position < ? AND NOT replaced
ORDER BY position DESC LIMIT ?;

-- name: outline_columns
id, key, last_seq, ended_at_ms IS NOT NULL,
message_size + file_bytes + coalesce(length(reply), 0) + coalesce({transcript_size}, 0),
(SELECT name FROM extras WHERE turn = id AND name IN ('imported', 'system'))

-- name: outline
SELECT {outline_columns} FROM turns
WHERE conversation = ? AND position > ? AND position < ? AND NOT replaced
ORDER BY position DESC LIMIT ?;

-- name: outline_of
SELECT {outline_columns} FROM turns WHERE id IN (?list);

-- name: first_owed
SELECT * FROM turns WHERE id IN (
    SELECT (SELECT id FROM turns WHERE conversation = column1 AND owes_outcome
            ORDER BY position LIMIT 1)
    FROM (VALUES ?rows) AS wanted
);

-- name: last_seqs
SELECT id, last_seq FROM turns WHERE id IN (?list);

-- name: page
SELECT * FROM turns WHERE id > ? ORDER BY id LIMIT ?;

-- name: save_turns
INSERT INTO turns VALUES ?rows ON CONFLICT (id) DO UPDATE SET
    record = excluded.record, running = excluded.running, ended_at_ms = excluded.ended_at_ms,
    lane = excluded.lane, due_at_ms = excluded.due_at_ms, owner = excluded.owner,
    last_write = excluded.last_write, blocked = excluded.blocked, followed = excluded.followed,
    replaced = excluded.replaced, pruned = excluded.pruned, steps = excluded.steps,
    last_seq = excluded.last_seq, checksum = excluded.checksum, cause = excluded.cause,
    retry_after_ms = excluded.retry_after_ms, input_tokens = excluded.input_tokens,
    output_tokens = excluded.output_tokens, reply = excluded.reply,
    transcript = excluded.transcript, state = excluded.state, status = excluded.status,
    reason = excluded.reason, started = excluded.started, owes_outcome = excluded.owes_outcome,
    in_doubt = excluded.in_doubt, server = excluded.server,
    cache_read_tokens = excluded.cache_read_tokens, cache_write_tokens = excluded.cache_write_tokens;

-- name: save_latest
INSERT INTO latest_turns VALUES ?rows
ON CONFLICT (conversation) DO UPDATE SET position = excluded.position, id = excluded.id;

-- name: messages
SELECT * FROM messages WHERE turn IN (?list);

-- name: orphans
SELECT turn FROM messages WHERE NOT EXISTS (SELECT 1 FROM turns WHERE id = messages.turn)
ORDER BY turn;

-- name: add_messages
INSERT INTO messages VALUES ?rows;

-- name: extras
SELECT turn, name, value FROM (VALUES ?rows) AS wanted CROSS JOIN extras
WHERE turn = column1 AND name = column2;

-- name: latest_extra
SELECT extras.position, value FROM extras CROSS JOIN turns
WHERE extras.conversation = ? AND name = ? AND extras.position <= ? AND id = turn AND NOT replaced
AND (NOT ? OR reply IS NULL OR (length(reply) > 0 AND cause NOT IN (?, ?, ?, ?)))
ORDER BY extras.position DESC LIMIT 1;

-- name: save_extras
INSERT INTO extras VALUES ?rows ON CONFLICT (turn, name) DO UPDATE SET value = excluded.value;

-- name: add_frames
INSERT INTO frames VALUES ?rows;

-- name: journal
SELECT * FROM journal WHERE turn IN (?list) ORDER BY turn, step;

-- name: add_journal
INSERT INTO journal VALUES ?rows;

-- name: setups
SELECT * FROM setups;

-- name: add_setup
INSERT INTO setups VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING;

-- The claims. Where writers run side by side, they lock what they return and skip what is locked.

-- name: claim_due
SELECT * FROM turns WHERE lane = ? AND due_at_ms <= ? ORDER BY due_at_ms LIMIT ?;

-- name: claim
SELECT * FROM turns WHERE id IN (?list);

-- name: claim_prunable
SELECT * FROM turns WHERE ended_at_ms <= ? AND NOT pruned ORDER BY ended_at_ms LIMIT ?;

-- name: lane_length
SELECT count(*) FROM turns WHERE lane = ?;

-- name: next_due
SELECT min(due_at_ms) FROM turns WHERE lane = ? AND due_at_ms > ?;

-- name: oldest_unended
-- A turn that waits for a person may have a timer, or a call of `on_waiting`.
SELECT (lane IS NULL AND owner IS NULL) OR status = 'waiting', min(id)
FROM {unended_turns} WHERE ended_at_ms IS NULL GROUP BY 1;

-- name: owners
SELECT owner, count(*) FROM turns WHERE owner IS NOT NULL GROUP BY owner;

-- name: owned_by
SELECT id FROM turns WHERE owner = ?;

-- name: workers
SELECT id, expires_at_ms FROM workers;

-- name: renew_worker
INSERT INTO workers VALUES (?, ?)
ON CONFLICT (id) DO UPDATE SET expires_at_ms = excluded.expires_at_ms;

-- name: remove_worker
DELETE FROM workers WHERE id = ?;

-- name: hooks
SELECT name FROM hooks;

-- name: add_hook
INSERT INTO hooks VALUES (?) ON CONFLICT DO NOTHING;

-- name: delete_frames
DELETE FROM frames WHERE turn IN (?list);

-- name: delete_journal
DELETE FROM journal WHERE turn IN (?list);

-- name: delete_messages
DELETE FROM messages WHERE turn IN (?list);

-- name: delete_turns
DELETE FROM turns WHERE id IN (?list);
