-- The statements of listing.py, which says how they work together. templates.py fills the braces.
-- They take: ?1 a status, ?2 and ?3 the bounds of the ids, ?4 and ?5 those of the conversations,
-- and ?6 a limit.

-- name: between_ids
{order} >= ?2 AND {order} < ?3

-- name: with_prefix
{conversation_order} >= ?4 AND {conversation_order} < ?5

-- name: walk_{table}
SELECT id FROM {table} WHERE {wanted} AND {between_ids} AND {with_prefix}
ORDER BY {order} DESC LIMIT ?6;

-- name: periods
-- Steps through the index from one period that has any rows to the one before it.
periods (period) AS (
    SELECT (
        SELECT substr(id, 1, {width}) FROM {table} WHERE {wanted} AND {between_ids}
        ORDER BY {order} DESC LIMIT 1
    )
    UNION ALL
    SELECT (
        SELECT substr(id, 1, {width}) FROM {table}
        WHERE {wanted} AND {order} >= ?2 AND {order} < period ORDER BY {order} DESC LIMIT 1
    ) FROM periods WHERE period IS NOT NULL
)

-- name: in_period
{wanted} AND {indexed} AND substr(id, 1, {width}) = period AND {with_prefix}

-- name: newest
SELECT id FROM turns WHERE id < ? AND {status} <> '' ORDER BY id DESC LIMIT ?;

-- name: statuses
WITH RECURSIVE statuses (name) AS (
    SELECT min({status}) FROM turns WHERE {status} > ''
    UNION ALL
    SELECT (SELECT min({status}) FROM turns WHERE {status} > name)
    FROM statuses WHERE name IS NOT NULL
)
SELECT name, (
    SELECT ended_at_ms IS NOT NULL FROM turns WHERE {status} = name ORDER BY {turn_order} LIMIT 1
) FROM statuses WHERE name IS NOT NULL;

-- name: unended_with_prefix
SELECT id, {status} FROM {unended_turns}
WHERE ended_at_ms IS NULL AND conversation >= ? AND conversation < ? ORDER BY conversation LIMIT ?;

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
SELECT id FROM turns WHERE {is_in_doubt} AND {turn_order} < ?
ORDER BY {turn_order} DESC LIMIT ?;

-- name: count_turns
-- The last three arguments are ids, which divide the turns by age.
SELECT {reason}, CASE WHEN id >= ?6 THEN 0 WHEN id >= ?7 THEN 1 WHEN id >= ?8 THEN 2 ELSE 3 END,
       count(*)
FROM turns WHERE {status} = ?1 AND {turn_order} >= ?2 AND {turn_order} < ?3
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
