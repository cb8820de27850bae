-- The statements that PostgreSQL needs beyond the shared ones, or in another form.
--
-- Writers run side by side, so whoever reads a turn in order to change it holds the advisory lock
-- of its conversation. A writer waits for such locks once, at its start and in a fixed order, and
-- after that takes only what is free. So writers cannot deadlock.
--
-- Here ?1 takes the first argument, as often as it stands.

-- name: set_schema_version
UPDATE turnproof_version SET version = ?;

-- name: lock_schema
SELECT pg_advisory_xact_lock(hashtextextended('turnproof schema ' || ?, 0));

-- name: schema_contents
SELECT relname FROM pg_namespace LEFT JOIN pg_class ON relnamespace = pg_namespace.oid
WHERE nspname = ?;

-- name: schema_version
SELECT max(version) FROM turnproof_version;

-- Settings last for one transaction, because behind a pooler the session is not ours.

-- name: begin_write
BEGIN ISOLATION LEVEL READ COMMITTED;
SELECT set_config('synchronous_commit', 'on', true)
WHERE current_setting('synchronous_commit') = 'off';

-- name: begin_read
BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;

-- name: settings
-- The timeouts end a client that is frozen between statements, or in the middle of a result.
-- Every query has its index, and only a plain index scan marks dead entries to be passed over.
SELECT set_config('search_path', quote_ident(?1), true),
       set_config('idle_in_transaction_session_timeout', ?2::text, true),
       set_config('tcp_user_timeout', ?2::text, true),
       set_config('lock_timeout', ?2::text, true),
       set_config('log_parameter_max_length_on_error', '0', true),
       CASE WHEN current_setting('is_superuser')::boolean
            THEN set_config('log_parameter_max_length', '0', true) END,
       set_config('enable_seqscan', 'off', true),
       set_config('enable_bitmapscan', 'off', true),
       set_config('jit', 'off', true);

-- name: logs_parameters
SELECT current_setting('log_parameter_max_length') <> '0' AND (
    current_setting('log_statement') IN ('mod', 'all')
    OR current_setting('log_min_duration_statement') <> '-1'
    OR current_setting('log_min_duration_sample') <> '-1'
    OR current_setting('log_transaction_sample_rate') <> '0'
);

-- name: may_end_frozen
SELECT has_function_privilege('pg_terminate_backend(integer, bigint)', 'EXECUTE')
   AND has_table_privilege('pg_stat_activity', 'SELECT');

-- name: end_frozen
-- No timeout runs while the server has half of a pipeline and waits for the rest.
SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
WHERE starts_with(query, ?) AND state = 'active' AND wait_event = 'ClientRead'
AND usename = current_user AND datname = current_database()
AND query_start < clock_timestamp() - ? * interval '1 ms';

-- name: server
-- It also tells of a mere restart, but needs no right and no function of the write-ahead log.
floor(extract(epoch FROM pg_postmaster_start_time()) * 1000000)::bigint

-- name: clock
SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint, {server};

-- name: commit
COMMIT;

-- name: rollback
ROLLBACK;

-- name: notify
-- Sent behind the commit. Inside it, it would make all writers flush the log one at a time.
SELECT pg_notify(?, ?);

-- name: lock
SELECT count(pg_advisory_xact_lock(key))
FROM (SELECT lock_key(column1) AS key FROM (VALUES ?rows) AS wanted ORDER BY key) AS ordered;

-- name: try_lock
SELECT pg_try_advisory_xact_lock(lock_key(?));

-- name: drop_left_places
DELETE FROM places WHERE place = ?1 AND turn = ANY (ARRAY(
    SELECT turn FROM places WHERE place = ?1 AND NOT {is_held} FOR UPDATE SKIP LOCKED
));

-- name: delete_places
-- Whoever holds such a row is dropping it.
DELETE FROM places WHERE (place, turn) IN (
    SELECT place, turn FROM places WHERE turn IN (?list) FOR UPDATE SKIP LOCKED
);

-- name: latest
SELECT latest.* FROM (VALUES ?rows) AS wanted, LATERAL (
    SELECT * FROM turns WHERE conversation = wanted.column1 ORDER BY position DESC LIMIT 1
) AS latest;

-- name: frames
-- Each row of the list is a turn, a `seq` to start after, and one to stop at.
SELECT frames.* FROM (VALUES ?rows) AS wanted, LATERAL (
    SELECT * FROM frames
    WHERE turn = wanted.column1 AND seq > wanted.column2 AND seq <= wanted.column3 OFFSET 0
) AS frames ORDER BY turn, seq;

-- name: frames_after
SELECT * FROM frames WHERE turn = ? AND seq > ? ORDER BY seq LIMIT ?;

-- name: extras
SELECT found.* FROM (VALUES ?rows) AS wanted, LATERAL (
    SELECT turn, name, value FROM extras WHERE turn = column1 AND name = column2 OFFSET 0
) AS found;

-- name: changed
SELECT column1 FROM (VALUES ?rows) AS known WHERE (
    SELECT 1 FROM turns WHERE id = column1 AND (steps, followed, owner) = (column2, column3, column4)
) IS NULL;

-- name: save_progress
UPDATE turns SET (steps, last_seq, checksum, last_write) = (column2, column3, column4, column5)
FROM (VALUES ?rows) AS progress WHERE id = column1;

-- name: heads
-- Steps through the index from one lane to the next, however long they are. Of the tenants'
-- lanes, which may be many, it gives only the first.
WITH RECURSIVE heads AS (
    (SELECT lane, due_at_ms FROM turns WHERE lane IS NOT NULL ORDER BY lane, due_at_ms LIMIT 1)
    UNION ALL
    SELECT next.* FROM heads, LATERAL (
        SELECT lane, due_at_ms FROM turns
        WHERE lane > CASE WHEN heads.lane LIKE 'start %' THEN 'start!' ELSE heads.lane END
        ORDER BY lane, due_at_ms LIMIT 1
    ) AS next
)
TABLE heads;

-- A claim locks the conversation and then the row; the other way round could deadlock. FOR UPDATE
-- returns the newest version of a row that changed while the statement ran, and tests it again.
-- OFFSET 0 keeps the planner from trying more locks than are wanted, and IS TRUE from reading
-- the whole queue for that second test.

-- name: claim_due
SELECT * FROM turns WHERE id = ANY (ARRAY(
    SELECT id FROM (
        SELECT id, conversation FROM turns WHERE lane = ?1 AND due_at_ms <= ?2
        ORDER BY due_at_ms OFFSET 0
    ) AS due
    WHERE pg_try_advisory_xact_lock(lock_key(conversation)) LIMIT ?3
)) AND (lane = ?1 AND due_at_ms <= ?2) IS TRUE ORDER BY due_at_ms FOR UPDATE SKIP LOCKED;

-- name: claim
SELECT * FROM turns WHERE id = ANY (ARRAY(
    SELECT id FROM (SELECT id, conversation FROM turns WHERE id IN (?list) OFFSET 0) AS wanted
    WHERE pg_try_advisory_xact_lock(lock_key(conversation))
)) FOR UPDATE SKIP LOCKED;

-- name: claim_prunable
SELECT * FROM turns WHERE id = ANY (ARRAY(
    SELECT id FROM (
        SELECT id, conversation FROM turns WHERE ended_at_ms <= ? AND NOT pruned
        ORDER BY ended_at_ms OFFSET 0
    ) AS old
    WHERE pg_try_advisory_xact_lock(lock_key(conversation)) LIMIT ?
)) AND (NOT pruned) IS TRUE ORDER BY ended_at_ms FOR UPDATE SKIP LOCKED;

-- name: claim_workers
-- A lease that has run out counts as such only for the writer that holds its row. Otherwise one
-- could remove a worker that has just renewed, whose turns would then keep being taken from it.
WITH lapsed AS (SELECT id FROM workers WHERE expires_at_ms < ?1 FOR UPDATE SKIP LOCKED)
SELECT id, CASE WHEN id IN (TABLE lapsed) THEN expires_at_ms ELSE greatest(expires_at_ms, ?1) END
FROM workers;

-- name: remove_worker
DELETE FROM workers WHERE id = (SELECT id FROM workers WHERE id = ? FOR UPDATE SKIP LOCKED);

-- The parts of the shared statements that are PostgreSQL's own.

-- name: no_bytes
''

-- name: unless_locked
FOR UPDATE SKIP LOCKED

-- name: transcript_size
octet_length(transcript)

-- name: turn_order
-- It is not the bare column, or statistics could lead the planner to another index.
(id || '')

-- name: unended_turns
turns
