-- Tenants' lanes and places. commit/lanes.py and commit/tenants.py explain them.

-- name: tenant_lanes
-- Steps through the index from one to the next, however long they are.
WITH RECURSIVE lanes (name, number) AS (
    SELECT (SELECT min(lane) FROM turns WHERE lane > ?1 AND lane < 'start!'), 1
    UNION ALL
    SELECT (SELECT min(lane) FROM turns WHERE lane > name AND lane < 'start!'), number + 1
    FROM lanes WHERE name IS NOT NULL AND number < ?2
)
SELECT name FROM lanes WHERE name IS NOT NULL ORDER BY number;

-- name: is_held
-- A turn leaves the queue with its first lease. It keeps its place to run while it recovers.
coalesce((
    SELECT ended_at_ms IS NULL AND CASE
        WHEN place LIKE 'queued %' THEN NOT started ELSE state NOT IN ('queued', 'waiting')
    END FROM turns WHERE id = places.turn
), false)

-- name: places_held
SELECT place, count(*) FROM places WHERE place IN (?list) AND {is_held} GROUP BY place;

-- name: places_taken
SELECT count(*) FROM places WHERE place = ?;

-- name: add_place
INSERT INTO places VALUES (?, ?) ON CONFLICT DO NOTHING;

-- name: drop_left_places
DELETE FROM places WHERE place = ? AND NOT {is_held};

-- name: delete_places
DELETE FROM places WHERE turn IN (?list);
