-- The statements of listing.py, which says how they work together.

-- name: newest_turns
SELECT id, conversation FROM turns WHERE status <> ?1 AND id < ?2 ORDER BY id DESC LIMIT ?3;

-- name: newest_with_status
SELECT id, conversation FROM turns WHERE status = ?1 AND {turn_order} < ?2
ORDER BY {turn_order} DESC LIMIT ?3;

-- name: newest_latest_turns
SELECT id, conversation FROM latest_turns WHERE id < ?2 ORDER BY id DESC LIMIT ?3;

-- name: count_conversations
SELECT count(*) FROM (
    SELECT 1 FROM latest_turns WHERE conversation >= ? AND conversation < ?
    ORDER BY conversation LIMIT ?
) AS some_of_them;

-- name: sort_turns
-- The inner limit, which is never reached, makes the planner begin with the conversations.
SELECT id FROM (
    SELECT id, status FROM turns WHERE conversation >= ?4 AND conversation < ?5 LIMIT ?6
) AS theirs WHERE status <> '' AND ?1 IN ('', status) AND id < ?2 ORDER BY id DESC LIMIT ?3;

-- name: sort_latest_turns
SELECT id FROM (
    SELECT id FROM latest_turns WHERE conversation >= ?4 AND conversation < ?5 LIMIT ?6
) AS theirs WHERE id < ?2 ORDER BY id DESC LIMIT ?3;

-- name: statuses
WITH RECURSIVE statuses (name) AS (
    SELECT min(status) FROM turns WHERE status > ''
    UNION ALL
    SELECT (SELECT min(status) FROM turns WHERE status > name)
    FROM statuses WHERE name IS NOT NULL
)
SELECT name, (
    SELECT ended_at_ms IS NOT NULL FROM turns WHERE status = name ORDER BY {turn_order} LIMIT 1
) FROM statuses WHERE name IS NOT NULL;

-- name: are_latest
SELECT id FROM latest_turns WHERE id IN (?list);

-- name: with_a_prefix
SELECT conversation FROM latest_turns WHERE conversation >= ? AND conversation < ?
ORDER BY conversation LIMIT ?;

-- name: oldest_turns
SELECT * FROM turns WHERE conversation = ? AND NOT deleted ORDER BY position LIMIT ?;

-- name: openings
-- Each row of the list is a conversation, a number of bytes, and an extra that rules a turn out.
SELECT column1, (
    SELECT substr(text, 1, column2) FROM turns CROSS JOIN messages
    WHERE conversation = column1 AND NOT replaced AND turn = id AND length(text) > 0
    AND NOT EXISTS (SELECT 1 FROM extras WHERE extras.turn = id AND name = column3)
    ORDER BY position LIMIT 1
) FROM (VALUES ?rows) AS wanted;

-- name: in_doubt
SELECT id FROM turns WHERE in_doubt AND {turn_order} < ?
ORDER BY {turn_order} DESC LIMIT ?;

-- name: count_turns
-- The last three arguments are ids, which divide the turns by age.
SELECT reason, CASE WHEN id >= ?6 THEN 0 WHEN id >= ?7 THEN 1 WHEN id >= ?8 THEN 2 ELSE 3 END,
       count(*)
FROM turns WHERE status = ?1 AND {turn_order} >= ?2 AND {turn_order} < ?3
AND conversation >= ?4 AND conversation < ?5 GROUP BY 1, 2;

-- name: backlog
SELECT CASE
    WHEN blocked THEN 'turn'
    WHEN lane LIKE 'start%' AND due_at_ms <= ? THEN 'worker'
    WHEN status = 'waiting' THEN 'person'
    WHEN status = 'recovering' THEN 'recovery'
    WHEN status = 'on_hold' THEN 'provider'
    ELSE 'other'
END, count(*), min(id) FROM {unended_turns} WHERE ended_at_ms IS NULL AND NOT running GROUP BY 1;

-- name: owed_outcomes
SELECT count(*) FROM turns WHERE owes_outcome;

-- name: count_with_prefix
SELECT count(DISTINCT conversation), count(*) FROM turns
WHERE conversation >= ? AND conversation < ? AND NOT deleted;

-- name: setup_in_use
SELECT * FROM setups WHERE id = (
    SELECT setup FROM journal WHERE turn < ? ORDER BY turn DESC, step DESC LIMIT 1
);
