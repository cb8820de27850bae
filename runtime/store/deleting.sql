-- What a deletion leaves behind for a while. commit/deleting.py explains it.

-- name: save_deleted
-- Apart from `save_turns`, which would otherwise write the indexes of these columns at each step.
UPDATE turns SET key = NULL, deleted = true WHERE id IN (?list);

-- name: blank_messages
UPDATE messages SET text = {no_bytes} WHERE turn IN (?list);

-- name: blank_contexts
UPDATE messages SET context = 'null' WHERE turn IN (?list);

-- name: delete_contents
DELETE FROM extras WHERE turn IN (?list) AND name <> 'blame';

-- name: delete_extras
DELETE FROM extras WHERE turn IN (?list);

-- name: delete_latest
DELETE FROM latest_turns WHERE id IN (?list);

-- name: deleted_with_context
SELECT id, conversation FROM turns
WHERE deleted AND conversation >= ? AND conversation < ?
AND (SELECT context FROM messages WHERE turn = id) <> 'null';

-- name: add_tombstones
INSERT INTO tombstones VALUES ?rows
ON CONFLICT (conversation, key) DO UPDATE SET expires_at_ms = excluded.expires_at_ms;

-- name: with_tombstones
SELECT column1 FROM (VALUES ?rows) AS wanted
WHERE (SELECT 1 FROM tombstones WHERE conversation = column1 LIMIT 1) IS NOT NULL;

-- name: tombstone
SELECT 1 FROM tombstones WHERE conversation = ? AND key = ? AND expires_at_ms > ?;

-- name: expire_tombstones
DELETE FROM tombstones WHERE (conversation, key) IN (
    SELECT conversation, key FROM tombstones WHERE expires_at_ms <= ? ORDER BY expires_at_ms LIMIT ?
    {unless_locked}
);

-- name: first_expiry
SELECT min(expires_at_ms) FROM tombstones;

-- name: add_cut_tools
INSERT INTO cut_tools VALUES ?rows ON CONFLICT DO NOTHING;

-- name: cut_tools_of
SELECT turn FROM cut_tools WHERE worker = ?;

-- name: cut_tools_in
SELECT turn FROM cut_tools WHERE conversation >= ? AND conversation < ?
AND (SELECT expires_at_ms FROM workers WHERE id = worker) >= ?;

-- name: remove_cut_tools
DELETE FROM cut_tools WHERE (worker, turn) IN (
    SELECT worker, turn FROM cut_tools WHERE (worker, turn) IN (VALUES ?rows) {unless_locked}
);
