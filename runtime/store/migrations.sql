-- The parts of migrations that every store shares. Those that read inside JSON by position can,
-- since version 1 of the record is frozen.

-- name: fill_schema_4
-- Files were stored as base64. Those of an imported turn are in one value with its text.
UPDATE turns SET
    state = {state_in_json}, status = {status_in_json}, reason = {reason_in_json},
    started = record NOT LIKE '%"lease":0,%', owes_outcome = record LIKE '%"duty":"announce"%',
    in_doubt = coalesce({is_in_doubt_in_json}, false), blocked = blocked AND ended_at_ms IS NULL,
    message_size = coalesce((SELECT length(text) FROM messages WHERE turn = id), 0)
        + coalesce((SELECT length(value) FROM extras WHERE turn = id AND name = 'metadata'), 0),
    file_bytes = coalesce((
        SELECT sum(length(value)) / 4 * 3 FROM extras WHERE turn = id
        AND (name = 'attachments' OR (name = 'imported' AND value LIKE '%",[["%'))
    ), 0);
DELETE FROM hooks WHERE name = 'tenants';

-- name: schema_4_indexes
CREATE INDEX turns_by_status ON turns (status, {turn_order});
CREATE INDEX turns_in_doubt ON turns ({turn_order}) WHERE in_doubt;
CREATE INDEX owed_outcomes ON turns (conversation, position) WHERE owes_outcome;
CREATE INDEX deleted_turns ON turns (conversation) WHERE deleted;

-- name: fill_schema_5
UPDATE turns SET tenant = (SELECT value FROM extras WHERE turn = id AND name = 'tenant')
WHERE id IN (SELECT turn FROM extras WHERE name = 'tenant');
DELETE FROM extras WHERE name = 'tenant';
DROP INDEX IF EXISTS endings_in_period_5;
DROP INDEX IF EXISTS endings_in_period_7;
DROP INDEX IF EXISTS endings_in_period_9;
DROP INDEX IF EXISTS latest_in_period_5;
DROP INDEX IF EXISTS latest_in_period_7;
DROP INDEX IF EXISTS latest_in_period_9;
